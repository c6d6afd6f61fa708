"""The body of a run's report. A module here adds a section with `@section(phase, place)`; nothing else lists it."""

import pkgutil
from collections.abc import Callable, Iterable
from enum import IntEnum
from importlib import import_module
from operator import itemgetter

from ...schemas.kinds import Kind
from ..blocks import Block
from ..report_data import ReportData

Writer = Callable[[ReportData], Iterable[Block]]


class Phase(IntEnum):
    BUSINESS_UNDERSTANDING = 1
    DATA_UNDERSTANDING = 2
    DATA_PREPARATION = 3
    MODELLING = 4
    EVALUATION = 5
    DEPLOYMENT = 6


_SECTIONS: dict[Phase, list[tuple[int, type[Kind], Writer]]] = {phase: [] for phase in Phase}


def section(phase: Phase, place: int, kind: type[Kind] = Kind) -> Callable[[Writer], Writer]:
    """Within a phase, sections stand in the order of their places. One is written only for targets of its `kind`."""

    def register(writer: Writer) -> Writer:
        _SECTIONS[phase].append((place, kind, writer))
        return writer

    return register


def blocks_of(phase: Phase, report: ReportData) -> list[Block]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    writers = (
        writer for _, kind, writer in sorted(_SECTIONS[phase], key=itemgetter(0)) if isinstance(report.kind, kind)
    )
    return [block for writer in writers for block in writer(report)]
