"""How the model does on keys and values that it has never met."""

from collections.abc import Iterator

from ...schemas.evidence import SeenAndNew
from ...schemas.results import Estimate
from ..blocks import Block, Heading, TableBlock, TableCell, Text
from ..figures import format_figure, interval, metric_in_text, metric_title, percent, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 58)
def seen_and_new(report: ReportData) -> Iterator[Block]:
    if not (found := report.evidence.novelty):
        return
    metric = found[0].metric

    def figure(estimate: Estimate, is_weak: bool = False) -> TableCell:
        return TableCell(format_figure(metric, estimate.value), interval(metric, estimate), "warn" if is_weak else "")

    rows = [
        [
            short(each.column),
            f"{each.rows[0]:,}",
            figure(each.seen),
            f"{each.rows[1]:,}",
            figure(each.new, _is_weak(each)),
        ]
        for each in found
    ]
    title = metric_title(metric)
    yield Heading("Seen and new values")
    yield Text(
        "New values keep arriving. The holdout holds some that the model had not learned from, shown here apart."
    )
    header = ["Column", "Rows with a seen value", f"{title}, seen", "Rows with a new value", f"{title}, new"]
    yield TableBlock(header, rows, note="Small print gives the 95% interval.", style="stack")


def novelty_risks(report: ReportData) -> Iterator[Text]:
    """For the first screen."""
    for each in filter(_is_weak, report.evidence.novelty):
        what = report.aim.whos if each.is_key and report.aim else f"values of {short(each.column, 40)}"
        new, seen = ((side.value or 0) - report.kind.chance for side in (each.new, each.seen))
        figures = f"{format_figure(each.metric, each.new.value)}, against {format_figure(each.metric, each.seen.value)}"
        text = (
            f"Its {metric_in_text(each.metric)} is {figures} for those that it learned from. "
            f"They are {percent(each.rows[1] / sum(each.rows))} of the holdout."
        )
        yield Text(text, f"For new {what} it is {'near chance' if new < seen / 2 else 'weaker'}.", "warn")


def _is_weak(found: SeenAndNew) -> bool:
    return found.new.high is not None and found.seen.low is not None and found.new.high < found.seen.low
