"""The tasks that build the table."""

from collections.abc import Callable

import pandas as pd

from ...schemas.brief import Brief
from ...tables import Table, building
from ..source import RETRIED
from ..step import step


def build_table(brief: Brief, frame: pd.DataFrame | None = None, tables: building.Sources | None = None) -> Table:
    """A task for each step, such as "Summarise orders"."""
    return building.build_table(brief, frame, tables, _as_task)


def _as_task(title: str, work: Callable[[], None]) -> None:
    def build() -> None:
        work()

    step(build, task_run_name=title.replace("{", "{{").replace("}", "}}"), **RETRIED)()
