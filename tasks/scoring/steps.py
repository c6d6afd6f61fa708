"""The tasks of scheduled scoring."""

from ...report.markdown import escape
from ..artifacts import emit, publish
from ..source import RETRIED
from ..step import step
from . import pending, scores

SCORED_EVENT, REJECTED_EVENT = "crispflow.batch.scored", "crispflow.batch.rejected"

find_batches = step(pending.Scheduled.find_batches, **RETRIED)
as_pending = step(pending.as_pending, **RETRIED)
score_batch = step(scores.score_batch, **RETRIED)


def announce_scores(project: str, batch: pending.Pending, outcome: scores.Scored | scores.Refused) -> None:
    if isinstance(outcome, scores.Refused):
        event, title, lines = REJECTED_EVENT, f"{outcome.batch}: rejected", [outcome.reason]
    else:
        event, title = SCORED_EVENT, f"{outcome.batch}: scored"
        lines = [f"Version {outcome.version} scored {outcome.rows:,} rows. {outcome.warnings:,} have a warning."]
        lines += [f"They were added to the table {outcome.table}."] * bool(outcome.table)
        lines += [*outcome.cautions, *(finding.message for finding in outcome.findings)]
    text = "\n\n".join(map(escape, [title, *lines, f"Written to {outcome.output}"]))
    publish(project, "scores", f"# {text}\n", f"{title}, version {outcome.version}")
    emit(project, event, outcome.model_dump(mode="json", exclude={"name", "findings"}), batch.arrival.event)
