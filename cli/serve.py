"""serve."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .options import Common
from .output import print_json, say, show_table

if TYPE_CHECKING:
    from ..flows.serving import Served


def serve(*briefs: str, port: int = 4200, common: Common = Common()) -> None:
    """Start the Prefect UI, and run each brief's training, scoring and monitoring on its schedule.

    Parameters
    ----------
    briefs
        One or more briefs (.toml), or examples.
    port
        For the UI, on 127.0.0.1. Default: 4200. Unused when PREFECT_API_URL names a server.
    """
    from ..data import examples
    from ..schemas.errors import BadInput

    if not briefs or not 0 < port < 2**16:
        raise BadInput(
            "--port must be from 1 to 65535." if briefs else "Name a brief to serve: crispflow serve credit.toml."
        )

    def announce(address: str, served: "list[Served]") -> None:
        runs = {job.name: job.next_run and job.next_run.isoformat(timespec="seconds") for job in served}
        if common.json:
            return print_json(
                {"ui": address, "deployments": [{**vars(job), "next_run": runs[job.name]} for job in served]}
            )
        show_table(
            ("deployment", "schedule", "next run"),
            ([job.name, job.cron or "none", runs[job.name] or "on request"] for job in served),
        )
        return say(f"\nPrefect UI: {address}\nPress Ctrl-C to stop.")

    with suppress(KeyboardInterrupt):
        common.start_prefect(temporary_server=False)
        from ..flows.serving import serve_briefs

        serve_briefs([examples().get(brief, Path(brief)) for brief in briefs], common.workspace, port, announce)
