"""The tasks of evaluation."""

from collections.abc import Sequence

from ...report import scorecard_markdown
from ...schemas.results import Candidate
from ..artifacts import publish
from ..step import step
from . import choice, decision, doubts, fairness, holdout, incumbent, money, rivals, shelf_life

explain_choice = step(choice.explain_choice)
measure_on_holdout = step(holdout.measure_on_holdout)
with_bounds = step(holdout.with_bounds)
with_grades = step(holdout.with_grades)
compare_with_in_time = step(decision.compare_with_in_time)
compare_with_incumbent = step(incumbent.compare_with_incumbent)
compare_with_rivals = step(rivals.compare_with_rivals)
measure_shelf_life = step(shelf_life.measure_shelf_life)
price_policies = step(money.price_policies)
settle_savings = step(money.settle_savings)
weigh_questions = step(doubts.weigh_questions)
audit_all_rows = step(fairness.audit_all_rows)
run_checks = step(decision.run_checks)


def publish_scorecard(project: str, candidates: Sequence[Candidate], metric: str, found: decision.Evaluation) -> None:
    held = found.holdout
    markdown = scorecard_markdown(
        project, candidates, metric, found.choice, held.estimates, held.baseline, found.shown_checks, found.questions
    )
    publish(project, "scorecard", markdown)
