"""The scorecard and the decision: why this candidate, which weights would change it, and the checks of a go."""

from collections.abc import Iterator, Sequence

from ...schemas.findings import Question
from ...schemas.results import Candidate, Check, Choice
from ...schemas.rivals import Rival
from ..blocks import Block, Bullets, Heading, TableBlock, TableCell, Text
from ..figures import count, decimal, listed, model_title, percent
from ..findings import list_questions
from ..report_data import ReportData
from . import Phase, section
from .leaderboard import name_cell
from .rivals import rival_title


@section(Phase.EVALUATION, 10)
def choice(report: ReportData) -> Iterator[Block]:
    return describe_choice(report.result.candidates, report.result.choice, report.result.rivals)


def describe_choice(candidates: Sequence[Candidate], choice: Choice, rivals: Sequence[Rival] = ()) -> Iterator[Block]:
    weights = choice.weights
    yield Heading(f"The choice: {model_title(candidates[0].model)}")
    yield Text(choice.summary)
    header = [f"{name.capitalize()} × {percent(weight / weights.total)}" for name, weight in weights]
    rows = [
        [
            name_cell(candidate),
            *(decimal(getattr(candidate, name)) for name, _ in weights),
            decimal(candidate.score),
            _standing(candidate, place),
        ]
        for place, candidate in enumerate(candidates)
    ]
    rows += [
        [
            TableCell(rival_title(rule)),
            *(decimal(rule.validation) if name == "validation" else "" for name, _ in weights),
            "",
            TableCell("a plain rule", tone="quiet"),
        ]
        for rule in rivals
    ]
    note = "Stability is 1 less the fall from training to validation. The best eligible business score wins."
    yield TableBlock(
        ["Candidate", *header, "Business score", "Result"], rows, "lrrrrrl", marked=0, note=note, style="stack"
    )
    if not choice.alternatives:
        yield Text("No single change of a weight would choose another candidate.")
        return
    yield Text("Other weights, set as evaluation.weights in the brief, would choose another of these candidates:")
    changes = []
    for alternative in choice.alternatives:
        changed = [f"{name} at {weight:g}" for name, weight in alternative.weights if weight != getattr(weights, name)]
        alone = alternative.weights.validation == alternative.weights.total
        changes.append(
            Text(f"with {'validation alone' if alone else listed(changed)}.", model_title(alternative.model))
        )
    yield Bullets(changes)


def _standing(candidate: Candidate, place: int) -> TableCell:
    if candidate.error:
        return TableCell("failed", tone="bad")
    if place == 0:
        return (
            TableCell("chosen", tone="good") if candidate.eligible else TableCell("best, but not eligible", tone="bad")
        )
    if candidate.model == "baseline":
        return TableCell("for comparison", tone="quiet")
    return TableCell("eligible") if candidate.eligible else TableCell("not eligible", tone="quiet")


@section(Phase.EVALUATION, 90)
def decision(report: ReportData) -> Iterator[Block]:
    return describe_decision(report.result.checks, report.result.questions)


def describe_decision(checks: Sequence[Check], questions: Sequence[Question]) -> Iterator[Block]:
    passed = "review" if questions else "go"
    yield Heading(f"The decision: {passed if all(check.passed for check in checks) else 'no-go'}")
    yield check_list(checks)
    yield from describe_questions(questions)


def describe_questions(questions: Sequence[Question]) -> Iterator[Block]:
    if questions:
        yield Heading(count(len(questions), "open question"))
        yield from list_questions(questions)


def check_list(checks: Sequence[Check]) -> Bullets:
    return Bullets([Text(check.sentence, tone="good" if check.passed else "bad") for check in checks])
