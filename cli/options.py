"""Options that several commands share, and the brief that they add up to."""

import logging
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from .output import say

if TYPE_CHECKING:
    from ..schemas.brief import Brief, Reading
    from ..store import Project
    from ..store.model import StoredModel

NO_GO = 3
KEEP_MINUTES = 30
Set = Annotated[list[str], Parameter(name="--set", consume_multiple=False, json_list=False)]
Repeated = Annotated[list[str], Parameter(consume_multiple=False, json_list=False)]


@Parameter(name="*")
@dataclass(frozen=True)
class Common:
    workspace: Path = Path("crispflow-runs")
    "Where versions are kept. Default: ./crispflow-runs."
    name: str | None = None
    "The project, where a workspace holds several."
    json: bool = False
    "Print one JSON object."
    verbose: bool = False
    "Show Prefect's log."

    def project(self) -> "Project":
        from ..store import Project

        return Project.find(self.workspace, self.name)

    def start_prefect(self, local_server: bool = True) -> None:
        """Call before importing a flow: the server then starts on one core while the libraries load on another."""
        if not self.verbose:
            os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        from ..flows.server import warm_up

        if local_server:
            warm_up(_minutes_to_keep_server())
        show_progress()


def _minutes_to_keep_server() -> float:
    """Only a person at a terminal is likely to run again soon. A script or a service leaves nothing behind."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return 0
    minutes = os.environ.get("CRISPFLOW_KEEP_SERVER", str(KEEP_MINUTES))
    if not minutes.replace(".", "", 1).isdecimal():
        from ..schemas.errors import BadInput

        raise BadInput(f"CRISPFLOW_KEEP_SERVER is '{minutes}'. Give a number of minutes, or 0 to keep no server.")
    return float(minutes)


def show_progress() -> None:
    from ..schemas.progress import progress

    progress.handlers, progress.propagate = [_Progress()], False
    progress.setLevel(logging.DEBUG)


class _Progress(logging.Handler):
    said = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) != self.said:
            say(line, "dim", stderr=True)
        self.said = line


@Parameter(name="*")
@dataclass(frozen=True)
class BriefOptions:
    target: str | None = None
    "The column to predict."
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "The class of interest, when there are two."
    time: str | None = None
    "The date column; the latest rows become the holdout. 'false' for none."
    group: str | None = None
    "A column whose groups stay on one side of every split."
    set: Set = field(default_factory=list)
    "KEY=VALUE for any setting of the brief, such as modelling.effort=quick. Repeat it for more."

    def brief(self, source: str, name: str | None) -> "Brief":
        """`source` is a brief, a table, or the name of an example."""
        from ..schemas.brief_file import parse_setting
        from ..tasks.request import requested_brief

        named = {"time": self.time, "group": self.group}
        columns = {key: False if str(column).lower() == "false" else column for key, column in named.items()}
        columns |= {"target": self.target, "positive": self.positive}
        return requested_brief(source, columns, map(parse_setting, self.set), name)


def batch_request(
    project: "Project", model: str | None, source: str | None, settings: list[str], as_of: str | None = None
) -> "tuple[StoredModel, Reading | None]":
    """The version with the related tables and the date to use, and how to read the batch if there is one."""
    from ..schemas.brief_file import parse_setting, related_readings
    from ..schemas.errors import BadInput
    from ..store import load_model

    for_batch = [text for text in settings if parse_setting(text)[0][0] != "tables"]
    reading = batch_reading(source or "", for_batch)
    stored = load_model(project.path_of(project.resolve(model)))
    if source is None and (for_batch or not (stored.brief.outcome and (as_of or stored.brief.outcome.start))):
        other_way = ", or give --as-of DATE alone to take every active key" if stored.brief.outcome else ""
        raise BadInput(f"Name the file or database that holds the rows{other_way}.")
    tables = related_readings(stored.brief, map(parse_setting, settings))
    if source is None and as_of is None:  # spells are scored as they stand when their table ends
        as_of = str(stored.using(tables=tables).builder.default_date())
    return stored.using(tables=tables, as_of=as_of), None if source is None else reading


def batch_reading(source: str, settings: list[str]) -> "Reading":
    """A batch takes only the settings that say how to read it."""
    from ..schemas.brief import Reading
    from ..schemas.brief_file import build_brief, parse_setting
    from ..schemas.errors import BadInput

    parsed = list(map(parse_setting, settings))
    for keys, _ in parsed:
        if keys not in {("data", name) for name in Reading.model_fields}:
            names = ", ".join(f"data.{name}" for name in Reading.model_fields if name != "source")
            raise BadInput(
                f"A batch is read by the stored contract, so '{'.'.join(keys)}' cannot be set. These can: {names}."
            )
    return build_brief({"data": {"source": source}}, parsed, origin="--set").data
