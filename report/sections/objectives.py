"""What the brief asks for."""

from collections.abc import Iterator, Mapping

from ...schemas.brief import Brief, EvaluationSettings, Weights
from ..blocks import FIRST_CARDS, MOST_ROWS, Block, Heading, TableBlock, TableCell, Text, folded
from ..figures import LONGEST_CLASS, LONGEST_TEXT, listed, metric_title, number, percent, quoted, short
from ..report_data import ReportData
from . import Phase, section

MISTAKES = {"false_positive": "false alarm", "false_negative": "missed case"}
WEIGHT_MEANINGS = {
    "stability": "Does as well on new cases as on those that it learned from.",
    "training": "Does well on the cases that it learned from.",
    "validation": "Does well on cases that were kept from it.",
    "explainability": "A person can follow how it decides.",
}


@section(Phase.BUSINESS_UNDERSTANDING, 10)
def objectives(report: ReportData) -> Iterator[Block]:
    result = report.result
    kind = f"one of {len(result.labels):,} classes" if report.kind.has_classes else "a number"
    if result.positive:
        kind = f"whether it is {quoted(result.positive)}. A case that the model calls so is “flagged”"
    if aim := report.aim:
        kind = f"{aim}" + (f". Yes is written {report.yes}, and the model “flags” it" if result.positive else "")
    return describe_objectives(report.brief, f"{short(result.target)}: {kind}.", metric_title(result.metric))


def describe_objectives(brief: Brief, target: str, metric: str) -> Iterator[Block]:
    settings = brief.evaluation
    if brief.objective:
        yield Text(short(brief.objective, LONGEST_TEXT), "Objective.")
    yield TableBlock(
        ["Question", "The brief's answer"],
        [("Predict", target), ("Measure by", metric), *_terms(settings)],
        "lp",
        style="stack",
    )
    if matrix := {actual: row for actual, row in (settings.costs or {}).items() if isinstance(row, dict)}:
        yield Heading("What each mistake costs")
        yield from _cost_matrix(matrix)
    yield Heading("What counts in choosing a model")
    yield Text("These weights were fixed before any row was read. Together they make a model's business score.")
    yield _weights(settings.weights)


def _terms(settings: EvaluationSettings) -> Iterator[tuple[str, str]]:
    criteria = "".join(f" It must meet {criterion}." for criterion in settings.criteria)
    yield (
        "Succeed when",
        f"The model clearly beats chance, does not clearly fall by over {settings.max_gap:g} on the holdout, and no "
        f"question is open.{criteria}",
    )
    if settings.max_sacrifice is not None:
        yield "Give up at most", f"{settings.max_sacrifice:g} of validation, against the most accurate setting."
    if settings.threshold is not None:
        yield "Flag from", f"A probability of {settings.threshold:g}."
    if prices := {kind: cost for kind, cost in (settings.costs or {}).items() if not isinstance(cost, dict)}:
        costs = [
            f"{short(cost) if isinstance(cost, str) else number(cost, 6)} for a {MISTAKES[kind]}"
            for kind, cost in prices.items()
        ]
        yield "Mistakes cost", f"{listed(costs)}."
    if settings.capacity is not None:
        yield "Flag at most", f"{number(100 * settings.capacity)}% of the cases."
    if settings.incumbent:
        yield "Compare with", f"{short(settings.incumbent)}, today's score or decision."


def _cost_matrix(costs: Mapping[str, Mapping[str, float]]) -> Iterator[Block]:
    """As a matrix where that fits a phone, and else as a list with the dearest first."""
    answers = list(dict.fromkeys([*costs, *(said for row in costs.values() for said in row)]))
    entries = sorted(
        ((cost, actual, said) for actual, row in costs.items() for said, cost in row.items()), reverse=True
    )
    if len(answers) > FIRST_CARDS:
        rows = [[short(actual), short(said), number(cost, 6)] for cost, actual, said in entries[:MOST_ROWS]]
        yield from folded(TableBlock(["Actual", "Predicted", "Cost"], rows, "ll"), "costs", len(entries))
        return
    dearest = max((cost for cost, *_ in entries), default=0) or 1

    def cell(cost: float | None) -> TableCell:
        return TableCell("·", tone="quiet") if cost is None else TableCell(number(cost, 6), heat=-cost / dearest)

    rows = [[short(actual, LONGEST_CLASS), *map(cell, map(row.get, answers))] for actual, row in costs.items()]
    header = ["Actual ↓ Predicted →", *(short(said, LONGEST_CLASS) for said in answers)]
    yield TableBlock(header, rows, style="matrix")


def _weights(weights: Weights) -> TableBlock:
    rows = [
        [
            name.capitalize(),
            f"{weight:g}",
            TableCell(percent(weight / weights.total), bar=weight / weights.total),
            WEIGHT_MEANINGS[name],
        ]
        for name, weight in weights
    ]
    return TableBlock(["Quality", "Weight", "Share", "Meaning"], rows, "lrbp", style="stack")
