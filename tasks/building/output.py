"""Writing the built table to a file."""

from collections.abc import Iterable
from pathlib import Path

from ...schemas.brief import Brief
from ...schemas.errors import BadInput
from ...schemas.findings import Finding
from ...schemas.record import Record
from ...tables import find_column, list_files, write_table
from ...tables.building import build_table, date_distances


class Built(Record):
    rows: int
    columns: tuple[str, ...]
    findings: tuple[Finding, ...]
    output: str


def write_built(brief: Brief, output: Path, sources: Iterable[str] = ()) -> Built:
    """`sources` are other files that must not be overwritten, such as the brief's own."""
    sources = [*sources, *(table.source for table in (brief.data, *brief.tables.values()) if table.source)]
    if output.exists() and any(output.samefile(file) for source in sources for file in list_files(source)):
        raise BadInput(
            f"{output} is one of the files that the table is built from, and would be lost. Give another --output."
        )
    table = build_table(brief)
    frame = table.frame
    if brief.data.time:
        time = find_column(brief.data.time, table.contract, table.label, "data.time")
        frame = frame.assign(
            **{column.name: days for column, days in date_distances(frame, table.contract.columns, time)}
        )
    rows = write_table([frame], output)
    return Built(rows=rows, columns=tuple(frame.columns), findings=table.findings, output=str(output))
