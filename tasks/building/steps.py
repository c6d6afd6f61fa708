"""The tasks that build the table."""

from collections.abc import Callable

import pandas as pd

from ...schemas.brief import Brief
from ...tables import Table
from ...tables.building import Draft, Sources
from ..source import RETRIED
from ..step import step


def build(work: Callable[[], None]) -> None:
    work()


def build_table(brief: Brief, frame: pd.DataFrame | None = None, tables: Sources | None = None) -> Table:
    """A task for each step, such as "Summarise orders"."""
    draft = Draft(brief, frame, tables)
    for title, work in draft.steps().items():
        step(build, task_run_name=title.replace("{", "{{").replace("}", "}}"), **RETRIED)(work)
    return draft.table()
