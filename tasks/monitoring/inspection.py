"""One batch against a model: its contract, its inputs, its score and its performance."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...measures.drift import compare, score_of
from ...schemas.brief import Reading
from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.findings import Code, Finding
from ...schemas.monitoring import Drift, Performance
from ...store.batch_checks import WORDS, Tally
from ...store.model import StoredModel
from ...tables import Batch, Problem
from ..deployment.reference import count_rows
from .performance import judge_performance


@dataclass(frozen=True, repr=False)
class Inspection:
    rows: int
    alerts: tuple[str, ...]
    findings: tuple[Finding, ...]
    drift: tuple[Drift, ...]
    score_drift: Drift | None
    performance: Performance


def inspect_source(model: StoredModel, reading: Reading, unattended: bool = False) -> Inspection:
    """With no one there to be told, an unreadable batch is an alert: an error would hold up every later batch."""
    try:
        # A missing input is a broken contract to report, so every column is optional.
        return inspect_batches(model, model.read(reading, [], [*model.inputs, model.target.name]))
    except BadInput as error:
        if not unattended or isinstance(error, SourceUnavailable):
            raise
        finding = Finding(code=Code.RULE_BROKEN, severity="error", message=str(error))
        return Inspection(0, (finding.message,), (finding,), (), None, judge_performance(model, None, np.empty(0))[0])


def inspect_batches(model: StoredModel, batches: Iterable[Batch]) -> Inspection:
    reference, tally, outputs, actual, absent = model.reference, Tally(), [], [], []
    layout: tuple[Finding, ...] = ()
    counts = [np.zeros(len(bins.rows), dtype=np.int64) for bins in reference.inputs]
    for batch in batches:
        frame, layout = batch.frame, batch.findings
        absent = [name for name in model.inputs if name not in frame]
        if len(absent) == len(model.inputs):
            raise BadInput(
                f"The batch has none of the model's inputs, such as '{absent[0]}'. Check that it is the right file."
            )
        tally.add({name: batch.problems[name] for name in model.inputs if name in frame}, len(frame))
        for bins, rows in zip(reference.inputs, counts, strict=True):
            if bins.column in frame:
                rows += count_rows(bins, frame.loc[:, bins.column], batch.problems[bins.column] == Problem.UNSEEN)
        if not absent:
            outputs.append(model.predictor.outputs(frame))
        actual.append(model.actual(frame) if model.target.name in frame else np.full(len(frame), np.nan))
    scores, columns = np.vstack(outputs) if outputs else None, len(reference.inputs) + 1
    drift = [compare(bins, rows, columns) for bins, rows in zip(reference.inputs, counts, strict=True) if rows.any()]
    drift.sort(key=lambda moved: (not moved.drifted, not moved.alerts, -moved.psi / moved.limit))
    score = (
        None
        if scores is None
        else compare(reference.score, count_rows(reference.score, score_of(scores), None), columns)
    )
    performance, slipping = judge_performance(model, scores, np.concatenate(actual))
    findings = (*_contract_findings(absent, tally, reference.odd_shares), *layout)
    alerts = (
        *(finding.message for finding in findings if finding.severity == "error"),
        *(_drift_alert(moved.column, moved) for moved in drift if moved.drifted),
        *([_drift_alert("The model's score", score)] if score is not None and score.drifted else []),
        *slipping,
    )
    return Inspection(tally.rows, alerts, findings, tuple(drift), score, performance)


def _contract_findings(absent: list[str], tally: Tally, usual_shares: dict[str, float]) -> Iterator[Finding]:
    for name in absent:
        message = f"The batch has no column '{name}', which the model needs."
        yield Finding(code=Code.RULE_BROKEN, severity="error", column=name, message=message)
    faults = dict(tally.faults(usual_shares))
    for name, counts in tally.counts.items():
        if name in faults:
            yield Finding(code=Code.RULE_BROKEN, severity="error", column=name, message=faults[name])
            continue
        for problem, rows in sorted(counts.items()):
            if problem != Problem.BLANK or not usual_shares.get(name):
                yield Finding(
                    code=Code.UNPARSED if problem == Problem.UNREADABLE else Code.RULE_BROKEN,
                    severity="warning" if problem in (Problem.UNREADABLE, Problem.RULE_BROKEN) else "info",
                    column=name,
                    message=f"{name} is {WORDS[problem]} in {rows:,} of the {tally.rows:,} rows.",
                )


def _drift_alert(subject: str, drift: Drift) -> str:
    moved = max(drift.bins, key=lambda share: abs(share.batch - share.training))
    return (
        f"{subject} has drifted (PSI {drift.psi:.2f}, limit {drift.limit:.2f}): '{moved.label}' holds "
        f"{moved.batch:.0%} of the batch, against {moved.training:.0%} in training."
    )
