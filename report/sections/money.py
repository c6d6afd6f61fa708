"""What the model costs beside other ways to decide, and where its threshold lies."""

from collections.abc import Iterator

from ...schemas.evidence import CutOff
from ..blocks import Block, Card, Chart, Grid, Heading, TableBlock, TableCell, Text
from ..charts import BLUE, GREY, ORANGE, Axis, Dots, Line, Mark, plot
from ..figures import interval, number, percent, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 40)
def money(report: ReportData) -> Iterator[Block]:
    if (priced := report.result.money) is None:
        return
    top = max(priced.cost.value or 0, *(policy.cost for policy in priced.policies)) or 1
    rows = [["This model", TableCell(number(priced.cost.value), bar=(priced.cost.value or 0) / top), "", ""]]
    rows += [
        [
            TableCell(short(policy.name, 120), "over the capacity" if policy.over_capacity else ""),
            TableCell(number(policy.cost), tone="quiet", bar=policy.cost / top),
            number(policy.saving.value),
            interval("cost", policy.saving),
        ]
        for policy in priced.policies
    ]
    yield Heading("What it costs, and what it saves")
    yield Text(
        "Each way to decide is priced on the same holdout cases, in the units of the brief's costs. The model's own "
        f"cost is likely to lie in the range {interval('cost', priced.cost)}."
    )
    if (capacity := report.brief.evaluation.capacity) is not None:
        yield Text(f"Flags beyond the capacity of {number(100 * capacity)}% are priced as if they were not raised.")
    header = ["Way to decide", "Cost per 1,000 cases", "The model saves", "95% interval"]
    yield TableBlock(header, rows, "lbrr", marked=0, style="stack")
    for policy in priced.policies:
        if wider := policy.saving_on_all_rows:
            text = (
                "The holdout cannot tell whether the model is cheaper. On all rows, each answered by a fit that never "
                f"saw it, the model saves {number(wider.value)} per 1,000 cases (likely {interval('cost', wider)})."
            )
            yield Text(text, f"{short(policy.name, 120)}.")


@section(Phase.EVALUATION, 45)
def threshold(report: ReportData) -> Iterator[Block]:
    result, cut_offs = report.result, report.evidence.cut_offs
    if not cut_offs:
        if result.threshold_reason:
            yield Text(result.threshold_reason, "How a class is picked.")
        return
    yes, chosen = report.yes, next(cut for cut in cut_offs if cut.chosen)
    yield Heading("Where to draw the line")
    line = (
        f"A case is flagged when its probability of being {yes} is at least the threshold, {number(chosen.threshold)}. "
    )
    yield Text(
        f"{line * (chosen.threshold is not None)}{result.threshold_reason} "
        "A lower threshold catches more, and raises more false alarms."
    )
    header = ["Threshold", "Cases flagged", "Caught", "Rate among flagged", "Rate among the rest"]
    table = TableBlock(
        [*header, *(["Cost per 1,000"] if result.money else [])],
        [_row(cut) for cut in cut_offs],
        marked=cut_offs.index(chosen),
        note=f"Caught and the rates count {yes} cases. The marked threshold was fixed before the holdout was opened; "
        "another may look better here by chance.",
    )
    if result.money:
        curve = _cost_curve(report, chosen)
        yield Grid([Card("What each threshold does", [table]), Card("Cost against threshold", [curve])])
    else:
        yield table


def _row(cut: CutOff) -> list[str]:
    shares = [percent(share, 1) for share in (cut.flagged, cut.caught, cut.precision, cut.rate_in_rest)]
    return [
        "Its own" if cut.threshold is None else number(cut.threshold),
        *shares,
        *([] if cut.cost is None else [number(cut.cost)]),
    ]


def _cost_curve(report: ReportData, chosen: CutOff) -> Chart:
    curve, blanket, cost = report.evidence.cost_curve, report.rivals[0].cost, chosen.cost or 0
    marks: list[Mark] = [
        Line(curve, BLUE, "This model"),
        Line([(0, blanket), (1, blanket)], GREY, "Best without a model", dashed=True),
        Line([(0, cost), (1, cost)], ORANGE, "By each case's costs")
        if chosen.threshold is None
        else Dots([(chosen.threshold, cost)], ORANGE, "Chosen", radius=5),
    ]
    up = Axis.over("Cost per 1,000 cases", [0, blanket, *(height for _, height in curve)])
    return plot("Cost against threshold", Axis.over("Threshold", [0, 1]), up, marks)
