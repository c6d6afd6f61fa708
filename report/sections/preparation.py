"""What was done to each column, and why."""

from collections.abc import Iterator, Sequence

from ...schemas.results import Component, Deletion, PreparationSummary, Treatment
from ..blocks import MOST_ROWS, Block, Bullets, Card, Cell, Fold, Grid, Heading, Table, Text, folded
from ..figures import count, decimal, listed, number, percent, quoted, short
from ..report_data import ReportData
from . import Phase, section
from .relations import LEAST_ROWS

MOST_GAP_COLUMNS = 6
MOST_ALIKE = 12
LONGEST_ACTION = 300
BALANCES = {
    "none": "left as they are",
    "weights": "weighted",
    "over": "over-sampled",
    "under": "under-sampled",
    "hybrid": "over- and under-sampled",
}


@section(Phase.DATA_PREPARATION, 10)
def preparation(report: ReportData) -> Iterator[Block]:
    return describe_preparation(report.result.preparation, has_classes=report.result.task != "regression")


def describe_preparation(summary: PreparationSummary, has_classes: bool = True) -> Iterator[Block]:
    gaps = "none" if summary.deletion is None else "rows deleted" if summary.missing == "listwise" else "rows kept"
    reduction = ", then ".join(own.replace("_", " ").replace("pca", "PCA") for own in summary.reduce) or "none"
    steps = [Text(summary.missing_reason, f"Gaps: {gaps}."), Text(summary.reduce_reason, f"Reduction: {reduction}.")]
    if has_classes:
        steps.insert(1, Text(summary.balance_reason, f"Classes: {BALANCES[summary.balance]}."))
    yield Text("Each step was fitted on training rows only, so that no test is flattered by it.")
    yield Bullets(steps)
    if summary.deletion:
        yield from _deletion(summary.deletion, deleted=summary.missing == "listwise")
    if used := [own for own in summary.treatments if own.used]:
        yield Heading(f"{count(len(used), 'column')} used")
        yield from _ranking(used)
        yield from _by_action([own for own in used if own.importance is None])
    if unused := [own for own in summary.treatments if not own.used]:
        yield Heading(f"{count(len(unused), 'column')} not used")
        yield from _by_action(unused)
        if ranking := list(_ranking(unused)):
            yield Fold("How they ranked", ranking)
    if len(summary.treatments) > MOST_ALIKE:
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
        [name, Cell(percent(own, 1) if deletion.label else number(own, 4), bar=abs(own or 0) / top)]
        for name, own in figures
    ]
    outcome = Table(["Rows", f"Share of {quoted(deletion.label)}" if deletion.label else "Mean outcome"], texts, "lb")
    bias = (
        "larger than chance explains, so deletion biases a model" if deletion.biased else "within what chance explains"
    )
    by_column = [[short(name), Cell(f"{rows:,}", bar=rows / deletion.rows)] for name, rows in deletion.by_column]
    gaps = Table(["Column", "Rows with a gap"], by_column[:MOST_GAP_COLUMNS], "lb")
    more = f"The {MOST_GAP_COLUMNS} columns with the most gaps." if len(by_column) > MOST_GAP_COLUMNS else ""
    yield Grid(
        [
            Card("How those rows differ", [outcome], f"The difference is {bias}."),
            Card("Where the gaps are", [gaps], more),
        ]
    )


def _ranking(treatments: Sequence[Treatment]) -> Iterator[Block]:
    ranked = [(own, own.importance) for own in treatments if own.importance is not None]
    if not ranked:
        return
    top = max(importance for _, importance in ranked) or 1
    rows = [
        [short(own.column), Cell(decimal(importance, 4), bar=importance / top), short(own.action, LONGEST_ACTION)]
        for own, importance in ranked[:MOST_ROWS]
    ]
    yield from folded(
        Table(["Column", "Importance", "What was done"], rows, "lbp", style="stack"), "columns", len(ranked)
    )


def _by_action(treatments: Sequence[Treatment]) -> Iterator[Block]:
    alike: dict[str, list[str]] = {}
    for own in treatments:
        # A guard's sentence opens with the column's name, which would keep like cases apart.
        rest = own.action.removeprefix(f"{own.column} ")
        alike.setdefault(own.action if rest == own.action else f"It {rest}", []).append(short(own.column))
    largest_first = sorted(alike.items(), key=lambda own: -len(own[1]))
    if rows := [[listed(names, MOST_ALIKE), short(action, LONGEST_ACTION)] for action, names in largest_first]:
        yield from folded(Table(["Columns", "What was done"], rows, "lp", style="stack"), "treatments")


def _components(components: Sequence[Component]) -> Iterator[Block]:
    yield Heading("Components")
    yield Text("Each is a weighted blend of inputs. A loading says how much an input counts in it, and which way.")
    rows = [
        [
            own.name,
            percent(own.variance, 1),
            ", ".join(f"{short(name, 30)} {weight:+.2f}" for name, weight in own.loadings),
        ]
        for own in components[:MOST_ROWS]
    ]
    header = ["Component", "Variance", "Largest loadings"]
    yield from folded(Table(header, rows, "lrp", style="stack"), "components", len(components))
