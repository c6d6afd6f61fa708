"""The doubts that only related tables allow. They look at the tables' last day, which needs no outcomes."""

from functools import partial

import pandas as pd

from ....tables.building import Builder, Sources
from ..development import LeakGuard
from ..table import TypedTable
from . import changed_cells, late_events, todays_state

GUARDS = (
    todays_state.state_of_keys,
    todays_state.state_of_spells,
    changed_cells.cells_changed_later,
    late_events.thin_last_days,
)


def guards(table: TypedTable, frame: pd.DataFrame | None, tables: Sources | None) -> list[LeakGuard]:
    """They share one builder, so that each related table is read only once more."""
    contract = table.source.contract
    if not (contract.building and contract.building.time):
        return []
    of_keys = {} if frame is None else dict.fromkeys(table.brief.keys_table, frame)
    builder = Builder(contract, table.brief, {**(tables or {}), **of_keys})
    return [partial(guard, builder) for guard in GUARDS]
