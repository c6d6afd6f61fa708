"""`run` and `check`, for a notebook or a script."""

import gc
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from ..schemas import BadInput, Brief
from ..schemas.brief_file import parse_setting
from ..store import DEFAULT_WORKSPACE, Project
from ..tasks.request import requested_brief

if TYPE_CHECKING:
    from .results import Check, Run

Data = pd.DataFrame | str | os.PathLike[str] | Brief
Tables = Mapping[str, pd.DataFrame | str | Path]


def run(
    data: Data,
    target: str | None = None,
    *,
    positive: str | float | bool | None = None,
    time: str | Literal[False] | None = None,
    group: str | Literal[False] | None = None,
    settings: Mapping[str, Any] | None = None,
    tables: Tables | None = None,
    name: str | None = None,
    note: str | None = None,
    workspace: str | os.PathLike[str] = DEFAULT_WORKSPACE,
    progress: bool = True,
) -> "Run":
    """Take a table through the six phases, and store the model with its report as a new version.

    Parameters
    ----------
    data
        A DataFrame, which is left unchanged; the path of a table or of a brief; a `Brief`; or an example's name.
    target
        The column to predict, unless the brief names it.
    positive
        The class of interest, when there are two.
    time
        The date column, whose latest rows become the holdout. False for none. Default: detected.
    group
        A column whose groups stay on one side of every split. False for none. Default: detected.
    settings
        Any setting of the brief, under its dotted name: `{"modelling.effort": "quick"}`.
    tables
        DataFrames or paths that stand in for the brief's related tables, by name.
    name
        The project to store the version in. Default: the brief's name or the file's, and "table" for a DataFrame.
    note
        Kept beside the version, for `crispflow models`.
    workspace
        The folder that holds the projects.
    progress
        Whether to print each phase as it begins, and how far a long one has come.

    Returns
    -------
    Run
        The decision and its figures, with `leaderboard`, `holdout_scores` and `model`. A no-go is a result too.

    Raises
    ------
    BadInput
        When the table or a setting cannot be used. The message says what to do.

    Examples
    --------
    >>> run = crispflow.run(frame, target="Status", settings={"modelling.effort": "quick"})
    >>> run.decision, round(run.holdout["roc_auc"].value, 1)
    ('go', 0.8)
    """
    brief, frame = _request(data, settings, name, target=target, positive=positive, time=time, group=group)
    from ..flows.server import warm_up

    warm_up()  # the server starts while the libraries load
    with _seldom_collecting():
        from ..flows import crisp_dm
        from .results import Run

        with _quiet(progress):
            result = crisp_dm(brief, frame, Project.at(Path(workspace), "").folder.absolute(), tables, note)
    return Run.model_construct(**dict(result))


def check(
    data: Data,
    target: str | None = None,
    *,
    positive: str | float | bool | None = None,
    time: str | Literal[False] | None = None,
    group: str | Literal[False] | None = None,
    settings: Mapping[str, Any] | None = None,
    tables: Tables | None = None,
) -> "Check":
    """Read, type and check a table as `run` would, without modelling it or storing anything.

    Parameters
    ----------
    data, positive, time, group, settings, tables
        As for `run`.
    target
        The column to predict. Without one, leaks are not looked for.

    Returns
    -------
    Check
        Each column's type and role, the `findings`, and the `questions` that a go would wait on.

    Examples
    --------
    >>> found = crispflow.check(frame, target="Status")
    >>> [finding.column for finding in found.findings if finding.code == "leak"]
    []
    """
    brief, frame = _request(data, settings, None, target=target, positive=positive, time=time, group=group)
    from ..tasks.preflight import check_brief
    from .results import Check

    return Check.model_construct(**dict(check_brief(brief, frame, tables)))


def _request(
    data: Data, settings: Mapping[str, Any] | None, name: str | None, **columns: Any
) -> tuple[Brief, pd.DataFrame | None]:
    if not isinstance(data, pd.DataFrame | str | os.PathLike | Brief):
        kind = f"{type(data).__module__.partition('.')[0]}.{type(data).__name__}".removeprefix("builtins.")
        raise BadInput(f"The data must be a pandas DataFrame, a path or a Brief, not {kind}.")
    frame = data if isinstance(data, pd.DataFrame) else None
    source = data if isinstance(data, Brief) else "" if isinstance(data, pd.DataFrame) else os.fspath(data)
    return requested_brief(source, columns, list(_settings(settings or {})), name), frame


def _settings(settings: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """A whole section, as in {"data": {"drop": "Age"}}, adds to what the section already has."""
    for key, value in settings.items():
        keys, _ = parse_setting(f"{key}=")
        if len(keys) == 1 and isinstance(value, Mapping):
            yield from (((*keys, inner), _plain(each)) for inner, each in value.items())
        else:
            yield keys, _plain(value)


def _plain(value: Any) -> Any:
    """NumPy's and pandas' values as Python's, such as `frame.columns[:3]` for a list of names."""
    return value.tolist() if hasattr(value, "tolist") else value


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Nearly all that the libraries allocate stays alive, so looking for garbage in it is wasted time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)


class _PhasePrinter(logging.Handler):
    """One line a phase. How far a long step has come is written over, so that a long run prints no more lines."""

    written = 0  # characters on the line that is still open

    def emit(self, record: logging.LogRecord) -> None:
        text, stays = record.getMessage(), record.levelno >= logging.INFO
        print("\r" * bool(self.written) + text.ljust(self.written), end="\n" if stays else "", flush=True)
        self.written = 0 if stays else max(self.written, len(text))


@contextmanager
def _quiet(progress: bool) -> Iterator[None]:
    """Prefect's log goes to its UI alone, for the length of the call."""
    from prefect.logging.handlers import PrefectConsoleHandler

    phases, printer = logging.getLogger("crispflow.progress"), _PhasePrinter()
    loggers = [logging.root, *(logging.getLogger(name) for name in list(logging.root.manager.loggerDict))]
    consoles = {handler for each in loggers for handler in each.handlers if isinstance(handler, PrefectConsoleHandler)}
    before = phases.handlers, phases.propagate, phases.level

    def silence(_: logging.LogRecord) -> bool:
        return False

    for console in consoles:
        console.addFilter(silence)
    phases.handlers, phases.propagate = [printer] if progress else [], False
    phases.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        if printer.written:
            print("\r" + " " * printer.written, end="\r")
        for console in consoles:
            console.removeFilter(silence)
        phases.handlers, phases.propagate, level = before
        phases.setLevel(level)
