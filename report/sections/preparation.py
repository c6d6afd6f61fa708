"""What was done to each column, and why."""

from collections.abc import Iterator, Sequence

from ...measures.slices import LEAST_ROWS
from ...schemas.results import Component, Deletion, PreparationSummary, Treatment
from ..blocks import (
    FIRST_CARDS,
    FIRST_ROWS,
    MOST_ROWS,
    Block,
    Bullets,
    Card,
    Details,
    Grid,
    Heading,
    TableBlock,
    TableCell,
    Text,
    folded,
)
from ..figures import LONGEST_TEXT, count, decimal, listed, number, percent, quoted, short
from ..findings import title_of
from ..report_data import ReportData
from . import Phase, section
from .table import describe_blank_summaries

BALANCES = {
    "none": "left as they are",
    "weights": "weighted",
    "over": "over-sampled",
    "under": "under-sampled",
    "hybrid": "over- and under-sampled",
}


@section(Phase.DATA_PREPARATION, 10)
def preparation(report: ReportData) -> Iterator[Block]:
    summary, unlisted = report.result.preparation, report.unused_summaries
    treatments = tuple(treatment for treatment in summary.treatments if treatment.column not in unlisted)
    summary = summary.model_copy(update={"treatments": treatments})
    return describe_preparation(summary, report.kind.has_classes, describe_blank_summaries(report.profile))


def describe_preparation(summary: PreparationSummary, has_classes: bool = True, blanks: str = "") -> Iterator[Block]:
    """`blanks` tells of those that are no gaps to be filled."""
    gaps = "none" if summary.deletion is None else "rows deleted" if summary.missing == "listwise" else "rows kept"
    reduction = ", then ".join(step.replace("_", " ").replace("pca", "PCA") for step in summary.reduce) or "none"
    steps = [Text(summary.missing_reason, f"Gaps: {gaps}."), Text(summary.reduce_reason, f"Reduction: {reduction}.")]
    if blanks and summary.deletion is None:
        steps[0] = Text(f"{blanks}No other input has a gap.", "Gaps: rows kept.")
    if has_classes:
        steps.insert(1, Text(summary.balance_reason, f"Classes: {BALANCES[summary.balance]}."))
    yield Text("Each step was fitted on training rows only, so that no test is flattered by it.")
    yield Bullets(steps)
    if summary.deletion:
        yield from _deletion(summary.deletion, deleted=summary.missing == "listwise")
    if used := [treatment for treatment in summary.treatments if treatment.used]:
        yield Heading(f"{count(len(used), 'column')} used")
        yield from _ranking(used)
        yield from _by_action([treatment for treatment in used if treatment.importance is None])
    if unused := [treatment for treatment in summary.treatments if not treatment.used]:
        yield Heading(f"{count(len(unused), 'column')} not used")
        yield from _by_action(unused)
        if ranking := list(_ranking(unused)):
            yield Details("How they ranked", ranking)
    if len(summary.treatments) > FIRST_ROWS:
        yield Text("result.json, beside the final report, gives the treatment of every column.", tone="quiet")
    if summary.components:
        yield from _components(summary.components)


def _deletion(deletion: Deletion, deleted: bool) -> Iterator[Block]:
    yield Heading(f"What deleting the incomplete rows {'cost' if deleted else 'would have cost'}")
    yield Text(
        f"Listwise deletion {'left' if deleted else 'would leave'} {count(deletion.rows, 'development row')} "
        f"({percent(deletion.share, 1)}) out of training. Rows that are tested or scored are never deleted.",
        tone="warn" if deleted and deletion.biased else "",
    )
    if deletion.rows < LEAST_ROWS:
        return
    figures = [("With a gap", deletion.with_gaps), ("Complete", deletion.without_gaps)]
    top = 1.0 if deletion.label else max(abs(value or 0) for _, value in figures) or 1.0
    texts = [
        [name, TableCell(percent(figure, 1) if deletion.label else number(figure, 4), bar=abs(figure or 0) / top)]
        for name, figure in figures
    ]
    outcome = TableBlock(
        ["Rows", f"Share of {quoted(deletion.label)}" if deletion.label else "Mean outcome"], texts, "lb"
    )
    bias = (
        "larger than chance explains, so deletion biases a model" if deletion.biased else "within what chance explains"
    )
    by_column = [[short(name), TableCell(f"{rows:,}", bar=rows / deletion.rows)] for name, rows in deletion.by_column]
    gaps = TableBlock(["Column", "Rows with a gap"], by_column[:FIRST_CARDS], "lb")
    more = f"The {FIRST_CARDS} columns with the most gaps." if len(by_column) > FIRST_CARDS else ""
    yield Grid(
        [
            Card("How those rows differ", [outcome], f"The difference is {bias}."),
            Card("Where the gaps are", [gaps], more),
        ]
    )


def _ranking(treatments: Sequence[Treatment]) -> Iterator[Block]:
    ranked = [(treatment, treatment.importance) for treatment in treatments if treatment.importance is not None]
    if not ranked:
        return
    top = max(importance for _, importance in ranked) or 1
    rows = [
        [
            short(treatment.column),
            TableCell(decimal(importance, 4), bar=importance / top),
            short(treatment.action, LONGEST_TEXT),
        ]
        for treatment, importance in ranked[:MOST_ROWS]
    ]
    yield from folded(
        TableBlock(["Column", "Importance", "What was done"], rows, "lbp", style="stack"), "columns", len(ranked)
    )


def _by_action(treatments: Sequence[Treatment]) -> Iterator[Block]:
    alike: dict[str, list[str]] = {}
    for treatment in treatments:
        action = f"{title_of(treatment.guard)}: see the findings." if treatment.guard else treatment.action
        alike.setdefault(action, []).append(short(treatment.column))
    largest_first = sorted(alike.items(), key=lambda pair: -len(pair[1]))
    if rows := [[listed(names, FIRST_ROWS), short(action, LONGEST_TEXT)] for action, names in largest_first]:
        yield from folded(TableBlock(["Columns", "What was done"], rows, "lp", style="stack"), "treatments")


def _components(components: Sequence[Component]) -> Iterator[Block]:
    yield Heading("Components")
    yield Text("Each is a weighted blend of inputs. A loading says how much an input counts in it, and which way.")
    rows = [
        [
            component.name,
            percent(component.variance, 1),
            ", ".join(f"{short(name, 30)} {weight:+.2f}" for name, weight in component.loadings),
        ]
        for component in components[:MOST_ROWS]
    ]
    header = ["Component", "Variance", "Largest loadings"]
    yield from folded(TableBlock(header, rows, "lrp", style="stack"), "components", len(components))
