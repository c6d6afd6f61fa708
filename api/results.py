"""What `run` and `check` return: the records of `--json`, made pleasant to look at."""

import html
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ..schemas.findings import Question
from ..schemas.results import RunResult
from ..store import load_model
from ..tasks.data_understanding.records import TableCheck

if TYPE_CHECKING:
    from ..store.model import StoredModel

MOST_SHOWN = 8
SCREEN_PIXELS = 760


class Run(RunResult):
    """A stored version. Its fields are those of `crispflow run --json`, and `model_dump()` gives them as a dict.

    Examples
    --------
    >>> run.holdout["roc_auc"].value
    >>> run.leaderboard.loc["linear", "validation"]
    >>> run.holdout_scores.nlargest(10, "probability_bad")
    >>> run.model.score(new_rows, reasons=3)
    """

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The cross-validated scorecard, best first, with each family's name in `model` and as the index."""
        frame = pd.DataFrame([candidate.model_dump() for candidate in self.candidates])
        return frame.set_axis(frame["model"].to_list()).assign(chosen=lambda rows: rows["model"] == self.chosen)

    @property
    def holdout_scores(self) -> pd.DataFrame:
        """Each holdout row's number from 1, its ids and its target, beside the tested model's predictions."""
        from ..store.version_rows import read_holdout

        holdout = read_holdout(Path(self.report).parent)
        assert holdout is not None  # every version that `run` stores has one
        return holdout

    @cached_property
    def model(self) -> "StoredModel":
        """This version's model, whether or not it became the champion."""
        return load_model(Path(self.report).parent)

    def __repr__(self) -> str:
        from ..report import format_figure, metric_title

        found = self.holdout[self.metric]
        figures = (found.value, found.low, found.high, self.baseline[self.metric])
        value, low, high, baseline = (format_figure(self.metric, figure) for figure in figures)
        fate = "the champion" if self.promoted else "not promoted"
        return _lines(
            f"{self.name} v{self.version}: {self.decision.upper()}, {fate}. The model is {self.description}.",
            f"Holdout {metric_title(self.metric)}: {value} (95% interval {low} to {high}); baseline {baseline}.",
            *_first([*self.reasons, *self.cautions]),
            *_asked(self.questions),
            f"Report: {self.report}",
        )

    __str__ = __repr__

    def _repr_html_(self) -> str | None:
        """The report's first screen, in a frame so that its styles and the notebook's leave each other alone."""
        if not (report := Path(self.report)).exists():
            return None
        screen, end, _ = report.read_text(encoding="utf-8").partition("</header>")
        return (
            f'<iframe sandbox title="The report\'s first screen" srcdoc="{html.escape(screen + end)}" '
            f'style="width: 100%; height: {SCREEN_PIXELS}px; border: 0"></iframe>'
            f"<p>The whole report: <code>{html.escape(self.report)}</code></p>"
        )


class Check(TableCheck):
    """What a run would find in a table. Its fields are those of `crispflow check --json`.

    Examples
    --------
    >>> found.summary.query("role == 'dropped'")
    >>> [question.answers for question in found.questions]
    """

    @property
    def summary(self) -> pd.DataFrame:
        """Each column's type, role, blanks and range, by name."""
        return pd.DataFrame([column.model_dump() for column in self.columns]).set_index("name")

    def __repr__(self) -> str:
        target = f" The target is {self.target.name} ({self.target.task})." if self.target else ""
        findings = sorted(self.findings, key=lambda finding: ("error", "warning", "info").index(finding.severity))
        return _lines(
            f"{self.rows:,} rows, {len(self.columns):,} columns.{target}",
            *_first([f"{finding.severity} {finding.code}: {finding.message}" for finding in findings]),
            *_asked(self.questions),
        )

    __str__ = __repr__


def _asked(questions: Sequence[Question]) -> Iterator[str]:
    return _first([f"Question: {each.message} Answer with {' or '.join(each.answers)}." for each in questions])


def _first(sentences: Sequence[str]) -> Iterator[str]:
    yield from (f"  {sentence}" for sentence in sentences[:MOST_SHOWN])
    if len(sentences) > MOST_SHOWN:
        yield f"  and {len(sentences) - MOST_SHOWN:,} more"


def _lines(*lines: str) -> str:
    """A user's text cannot send control codes to the terminal."""
    return "\n".join("".join(letter if letter.isprintable() else " " for letter in line) for line in lines)
