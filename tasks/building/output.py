"""Writing the built table to a file."""

from collections.abc import Iterable
from pathlib import Path

from ...schemas.brief import Brief
from ...schemas.findings import Finding
from ...schemas.record import Record
from ...store import DEFAULT_WORKSPACE, Project
from ...tables import find_column, write_table
from ...tables.building import build_table, date_distances
from ..outputs import Output, sources_of


class Built(Record):
    rows: int
    columns: tuple[str, ...]
    findings: tuple[Finding, ...]
    output: str


def write_built(
    brief: Brief, output: Path, sources: Iterable[str] = (), workspace: str | Path = DEFAULT_WORKSPACE
) -> Built:
    """`sources` are other files that must not be overwritten, such as the brief's own."""
    destination = Output(output, "build", Project.at(workspace, brief.project).folder.parent)
    destination.check([*sources, *sources_of(brief)])
    table = build_table(brief)
    frame = table.frame
    if brief.data.time:
        time = find_column(brief.data.time, table.contract, table.label, "data.time")
        frame = frame.assign(
            **{column.name: days for column, days in date_distances(frame, table.contract.columns, time)}
        )
    rows = write_table([frame], output)
    destination.note()
    return Built(rows=rows, columns=tuple(frame.columns), findings=table.findings, output=str(output))
