"""The dated tables that the rows were built from."""

from collections.abc import Iterator

from ....schemas.building import History, Link
from ..table import TypedTable


def dated_tables(table: TypedTable) -> Iterator[tuple[str, Link, History]]:
    """A child table is left out, since it has its parent's times."""
    for name, related in table.source.contract.related.items():
        if (link := related.link) and link.history and not link.of:
            yield name, link, link.history
