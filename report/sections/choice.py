"""The scorecard: why this candidate, what that gave up, and which weights would change it."""

from collections.abc import Iterator, Sequence

from ...schemas.results import Candidate, Choice
from ..blocks import Block, Bullets, Cell, Heading, Table, Text
from ..figures import decimal, listed, model_title, percent
from ..report_data import ReportData
from . import Phase, section
from .leaderboard import name_cell


@section(Phase.EVALUATION, 10)
def choice(report: ReportData) -> Iterator[Block]:
    return describe_choice(report.result.candidates, report.result.choice)


def describe_choice(candidates: Sequence[Candidate], choice: Choice) -> Iterator[Block]:
    weights = choice.weights
    yield Heading(f"The choice: {model_title(candidates[0].model)}")
    yield Text(choice.summary)
    header = [f"{name.capitalize()} × {percent(weight / weights.total)}" for name, weight in weights]
    rows = [
        [
            name_cell(own),
            *(decimal(getattr(own, name)) for name, _ in weights),
            decimal(own.score),
            _standing(own, place),
        ]
        for place, own in enumerate(candidates)
    ]
    note = "Stability is 1 less the fall from training to validation. The best eligible business score wins."
    yield Table(["Candidate", *header, "Business score", "Result"], rows, "lrrrrrl", marked=0, note=note, style="stack")
    if not choice.alternatives:
        yield Text("No single change of a weight would choose another candidate.")
        return
    yield Text("Other weights, set as evaluation.weights in the brief, would choose another of these candidates:")
    changes = []
    for alternative in choice.alternatives:
        changed = [f"{name} at {own:g}" for name, own in alternative.weights if own != getattr(weights, name)]
        alone = alternative.weights.validation == alternative.weights.total
        changes.append(
            Text(f"with {'validation alone' if alone else listed(changed)}.", model_title(alternative.model))
        )
    yield Bullets(changes)


def _standing(candidate: Candidate, place: int) -> Cell:
    if candidate.error:
        return Cell("failed", tone="bad")
    if place == 0:
        return Cell("chosen", tone="good") if candidate.eligible else Cell("best, but not eligible", tone="bad")
    if candidate.model == "baseline":
        return Cell("for comparison", tone="quiet")
    return Cell("eligible") if candidate.eligible else Cell("not eligible", tone="quiet")
