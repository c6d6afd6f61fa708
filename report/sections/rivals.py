"""The model beside the rules that anyone could use without one."""

from collections.abc import Iterator

from ..blocks import Block, Heading, TableBlock, Text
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
    figures = [("This model", result.candidates[0].validation, result.holdout[name].value)]
    figures += [(short(rule.name[0].upper() + rule.name[1:]), rule.validation, rule.value) for rule in result.rivals]
    rows = [[who, decimal(validation), format_figure(name, value)] for who, validation, value in figures]
    yield TableBlock(["", "Validation", f"Holdout {metric_title(name)}"], rows, marked=0)
