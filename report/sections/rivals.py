"""The model beside the rules that anyone could use without one."""

from collections.abc import Iterator

from ...schemas.rivals import Rival
from ..blocks import Block, Heading, TableBlock, TableCell, Text
from ..figures import decimal, format_figure, interval, metric_in_text, metric_title, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 31)
def rivals(report: ReportData) -> Iterator[Block]:
    result = report.result
    if not result.rivals or (lead := result.rivals[0].lead) is None:
        return
    best, name = result.rivals[0], result.rivals[0].metric
    yield Heading("Against a plain rule")
    yield Text(
        f"Of the rules that need no model, {short(best.name)} did best in cross-validation. On the holdout the model's "
        f"lead over it in {metric_in_text(name)} is {format_figure(name, lead.value)} (likely {interval(name, lead)})."
    )
    ours = ["This model", decimal(result.candidates[0].validation), format_figure(name, result.holdout[name].value), ""]
    rows = [
        [rival_title(rule), decimal(rule.validation), format_figure(name, rule.value), _lead(rule)]
        for rule in result.rivals
    ]
    header = ["", "Validation", f"Holdout {metric_title(name)}", "The model's lead"]
    yield TableBlock(header, [ours, *rows], marked=0, note="Small print gives the 95% interval.", style="stack")


def rival_title(rule: Rival) -> str:
    return short(rule.name[0].upper() + rule.name[1:])


def _lead(rule: Rival) -> TableCell:
    if (lead := rule.lead) is None:
        return TableCell("")
    tone = "warn" if (lead.high or 0) < 0 else ""
    return TableCell(format_figure(rule.metric, lead.value), interval(rule.metric, lead), tone)
