"""One batch against a model: its cells, its inputs, its predictions and its outcomes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ...judging.effects import describe_effect
from ...judging.row_warnings import WORDS, unusual_problems
from ...judging.shelf_life import age_cautions, days_of
from ...judging.tally import Tally
from ...schemas.bounds import BoundsCheck
from ...schemas.brief import Reading
from ...schemas.contract import Target
from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.fairness import Audit, GroupFigures
from ...schemas.findings import Code, Finding
from ...schemas.grades import Grade
from ...schemas.monitoring import LEAST_ROWS, Drift, Performance, Status
from ...store.model import StoredModel
from ...tables import Batch, Problem
from ...tables.building.lineage import made_from
from .changes import Changes, find_changes
from .performance import judge_performance
from .promises import Promises, check_promises
from .scored import ScoredRows

MEND_THE_FILE = "Mend the batch at its source, and check it again. Do not act on its scores until then."
CHECK_UNITS = (
    "Check that the batch is the right file, in the usual units: score rejects it as it is. "
    "If the change is meant, retrain on rows that have it."
)
RETRAIN = "Check that the outcomes are complete and defined as before. If they are, retrain on recent rows."
CHECK_THE_CAUSE = "Find out whether the change is real. If it is, retrain once recent rows have their outcomes."
RETRAIN_SOON = "Retrain on recent rows as soon as their outcomes are known."
KEEP_GOING = "Keep using the model."
ADD_OUTCOMES = "Keep using the model, and check this batch again once its outcomes are known."
GATHER_ROWS = f"Check a batch of {LEAST_ROWS} rows or more, such as several of these together."
CELL_CODES = {Problem.UNREADABLE: Code.UNPARSED, Problem.RULE_BROKEN: Code.RULE_BROKEN}


@dataclass(frozen=True, repr=False)
class Inspection:
    rows: int
    alerts: tuple[str, ...]
    cautions: tuple[str, ...]
    retrain_by: date | None
    advice: str
    target: Target
    findings: tuple[Finding, ...]
    drift: tuple[Drift, ...]
    score_drift: Drift | None
    performance: Performance
    interval: BoundsCheck | None
    grades: tuple[Grade, ...]
    fairness: tuple[GroupFigures, ...]
    audit: Audit | None

    @property
    def status(self) -> Status:
        return "alert" if self.alerts else "too_few" if self.rows < LEAST_ROWS else "healthy"


def inspect_source(model: StoredModel, reading: Reading | None, unattended: bool = False) -> Inspection:
    """With no one there to be told, an unreadable batch is an alert: an error would hold up every later batch."""
    try:
        # A missing input is a fault to report, so every column is optional.
        return inspect_batches(model, model.read(reading, [], monitored_columns(model)))
    except BadInput as error:
        if not unattended or isinstance(error, SourceUnavailable):
            raise
        finding = Finding(code=Code.LAYOUT, severity="error", message=str(error))
        return _conclude(model, 0, (finding,), Changes((), None), *judge_performance(model, None), Promises())


def monitored_columns(model: StoredModel) -> list[str]:
    return [*model.watched, model.target.name, *_audited(model)]


def _audited(model: StoredModel) -> tuple[str, ...]:
    return model.result.audit.columns if model.result.audit else ()


def inspect_batches(model: StoredModel, batches: Iterable[Batch]) -> Inspection:
    tally, warned, chunks, groups, absent = Tally(model.watched), Tally(), [], [], []
    days = [np.empty(0, "M8[D]")]
    layout: tuple[Finding, ...] = ()
    built = {column.name: column.built for column in model.contract.columns}
    for batch in batches:
        frame, layout = batch.frame, batch.findings
        unmade = [name for name in model.inputs if name not in frame]
        absent = [name for name in made_from(model.contract, unmade) if name not in frame and not built[name]] or unmade
        if len(unmade) == len(model.inputs):
            raise BadInput(
                f"The batch has none of the model's inputs, such as '{absent[0]}'. Check that it is the right file."
            )
        problems = {name: batch.problems[name] for name in model.inputs if name in batch.problems}
        warned.add(frame, unusual_problems(model.usual, frame, problems))
        days.append(days_of(model.time_column, frame))
        if absent:
            tally.add(frame, problems, model.weights(frame))
        else:
            chunks.append(chunk := ScoredRows.of(model, frame))
            decided = model.predictor.rule.decide(chunk.outputs, chunk.stakes)
            tally.add(frame, problems, chunk.weight, (chunk.outputs, decided))
            groups.append(frame.filter(_audited(model)))
    scored = ScoredRows.joined(chunks) if chunks else None
    performance, slipping = judge_performance(model, scored)
    changes, promises = Changes((), None), Promises()
    if tally.rows >= LEAST_ROWS:
        changes = find_changes(model, tally, scored, outcomes_held=performance.level is not None and not slipping)
        promises = Promises() if scored is None else check_promises(model, scored, pd.concat(groups))
    findings = (*_cell_findings(absent, warned), *layout)
    return _conclude(
        model,
        tally.rows,
        findings,
        changes,
        performance,
        [*slipping, *promises.broken(model.brief.evaluation.criteria)],
        promises,
        tuple(age_cautions(model.result.life, np.concatenate(days), model.today or date.today())),
    )


def _conclude(
    model: StoredModel,
    rows: int,
    findings: tuple[Finding, ...],
    changes: Changes,
    performance: Performance,
    slipping: list[str],
    promises: Promises,
    cautions: tuple[str, ...] = (),
) -> Inspection:
    broken = [finding.message for finding in findings if finding.severity == "error"]
    wrong, moved = (
        [
            f"{drift.change} {describe_effect(drift.effect, model.target)}"
            for drift in changes.inputs
            if drift.state == state and drift.effect
        ]
        for state in ("wrong", "moved")
    )
    if changes.score is not None and changes.score.state == "moved" and not moved:
        moved = [f"{changes.score.change} No single input explains that."]
    if broken or wrong:  # the probabilities that it rests on mean nothing
        performance = performance.model_copy(update={"estimated": None})
    alerts = tuple(dict.fromkeys((*broken, *wrong, *moved, *slipping)))
    advice = next(
        advice
        for applies, advice in (
            (broken, MEND_THE_FILE),
            (wrong, CHECK_UNITS),
            (moved, CHECK_THE_CAUSE),
            (slipping, RETRAIN),
            (rows < LEAST_ROWS, GATHER_ROWS),
            (cautions, RETRAIN_SOON),
            (performance.level is None, ADD_OUTCOMES),
            (True, KEEP_GOING),
        )
        if applies
    )
    return Inspection(
        rows,
        alerts,
        cautions,
        model.result.life.retrain_by if model.result.life else None,
        advice,
        model.target,
        findings,
        changes.inputs,
        changes.score,
        performance,
        **vars(promises),
    )


def _cell_findings(absent: list[str], warned: Tally) -> Iterator[Finding]:
    for name in absent:
        message = f"The batch has no column '{name}', which the model needs."
        yield Finding(code=Code.LAYOUT, severity="error", column=name, message=message)
    for name, counts in warned.counts.items():
        for problem, rows in sorted(counts.items()):
            yield Finding(
                code=CELL_CODES.get(problem, Code.ODD_CELLS),
                severity="warning" if problem in CELL_CODES else "info",
                column=name,
                message=f"{name} is {WORDS[problem]} in {rows:,} of the {warned.rows:,} rows.",
            )
