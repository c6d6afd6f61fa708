"""serve."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .options import Common
from .output import print_json, say, show_table

if TYPE_CHECKING:
    from ..flows.serving import Served


def serve(*briefs: str, port: int = 4200, api_port: int | None = None, common: Common = Common()) -> None:
    """Start the status page, the API and the Prefect UI, and run each brief's schedules.

    Parameters
    ----------
    briefs
        One or more briefs (.toml), or examples.
    port
        For the UI, on 127.0.0.1. Default: 4200. Unused when PREFECT_API_URL names a server.
    api_port
        For the status page and the API, on 127.0.0.1. Default: that of `crispflow api`, or a free one if it is taken.
    """
    from ..data import examples
    from ..schemas.errors import BadInput

    if not briefs:
        raise BadInput("Name a brief to serve: crispflow serve credit.toml.")
    for option, number in (("--port", port), ("--api-port", api_port)):
        if number is not None and not 0 < number < 2**16:
            raise BadInput(f"{option} must be from 1 to 65535.")

    def announce(page: str, ui: str, served: "list[Served]") -> None:
        runs = {job.name: job.next_run and job.next_run.isoformat(timespec="seconds") for job in served}
        if common.json:
            return print_json(
                {"url": page, "ui": ui, "deployments": [{**vars(job), "next_run": runs[job.name]} for job in served]}
            )
        say(f"Status page: {page}\nPrefect UI:  {ui}\n", "bold")
        show_table(
            ("deployment", "schedule", "next run"),
            ([job.name, job.cron or "none", runs[job.name] or "on request"] for job in served),
        )
        return say("\nPress Ctrl-C to stop.")

    with suppress(KeyboardInterrupt):
        common.start_prefect(local_server=False)
        from ..flows.serving import serve_briefs

        paths = [examples().get(brief, Path(brief)) for brief in briefs]
        serve_briefs(paths, common.workspace, port, announce, api_port)
