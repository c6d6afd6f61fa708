"""Every metric on the holdout, in the table's labels, beside the baseline, earlier periods and today's way."""

from collections.abc import Iterator, Mapping

from ...measures.metrics import METRICS
from ...schemas.results import Estimate, Incumbent, RunResult, TimeComparison
from ..blocks import Block, Heading, TableBlock, TableCell, Text
from ..figures import (
    class_name,
    count,
    decimal,
    format_figure,
    interval,
    metric_in_text,
    metric_title,
    number,
    percent,
    short,
)
from ..report_data import ReportData, Wording
from . import Phase, section
from .leaderboard import scale_of
from .shelf_life import period_tested


@section(Phase.EVALUATION, 30)
def holdout(report: ReportData) -> Iterator[Block]:
    result = report.result
    weighted = " Figures and charts follow the weights, and intervals the rows." if report.evidence.weighted else ""
    yield Heading("The figures, and what they mean")
    yield Text(
        f"All come from the holdout: {count(result.rows.holdout, 'case')} that played no part in building or choosing "
        f"the model. The true figure is likely to lie within the 95% interval. {_baseline_meaning(report)}{weighted}"
    )
    if life := result.life:
        text = f"The figures describe the cases {period_tested(life)}, and other times may differ."
        if life.fits > 1:
            text += f" The model was tested as it will be used: fitted {life.fits} times, each on all earlier rows."
            text += " Each interval says what to expect from one fit to the next."
        yield Text(text)
    meanings = {name: meaning(name, result) for name in result.holdout}
    yield metric_table(result.metric, result.holdout, result.baseline, meanings)
    if result.time:
        yield from _over_time(result.time, result, report.validation)
    if result.incumbent:
        yield from _against_today(result.incumbent, result)


def metric_table(
    metric: str, estimates: Mapping[str, Estimate], baseline: Mapping[str, float | None], meanings: Mapping[str, str]
) -> TableBlock:
    rows = [
        [
            metric_title(name),
            format_figure(name, estimates[name].value),
            interval(name, estimates[name]),
            format_figure(name, baseline.get(name)),
            *([meanings[name]] if meanings else []),
        ]
        for name in sorted(estimates, key=lambda name: name != metric)
    ]
    header = ["Metric", "Model", "95% interval", "Baseline", *(["Meaning"] if meanings else [])]
    return TableBlock(header, rows, "lrrrp"[: len(header)], marked=0, style="stack")


def _over_time(time: TimeComparison, result: RunResult, validation: str | None) -> Iterator[Block]:
    yield Heading("In time and out of time")
    yield Text(
        f"A model built in one period may fail in the next, which a shuffled test hides. {scale_of(result.metric)}"
    )
    undated = ", with no trend or past" if result.life and result.life.form else ""
    tests = [
        ("In time", f"shuffled rows of the period that it learned from{undated}", time.in_time),
        ("Out of time", "each stretch predicted from the ones before it", time.out_of_time),
        ("Holdout", validation or f"the latest rows by {short(result.split.time_column or '')}", time.holdout),
    ]
    rows = [[TableCell(name, how), TableCell(decimal(figure), bar=max(0, figure or 0))] for name, how, figure in tests]
    yield TableBlock(["Test", "Figure"], rows, "lb")
    if overlap := result.split.group_overlap:
        yield Text(
            f"{percent(overlap)} of the holdout's rows share their {short(result.split.group_column or 'group')} with "
            "rows that the model learned from. It may do less well on new ones.",
            tone="warn",
        )


def _against_today(today: Incumbent, result: RunResult) -> Iterator[Block]:
    name, lead = today.metric, today.lead
    verdict = (
        "clearly better"
        if (lead.low or 0) > 0
        else "clearly worse"
        if (lead.high or 0) < 0
        else "not clearly different"
    )
    yield Heading(f"Against {short(today.column)}")
    yield Text(f"{today.reading} On the same cases, the model's {metric_in_text(name)} is {verdict}.")
    figures = [("This model", result.holdout[name]), (short(today.column), today.figure), ("The model's lead", lead)]
    rows = [[who, format_figure(name, figure.value), interval(name, figure)] for who, figure in figures]
    yield TableBlock(["", metric_title(name), "95% interval"], rows, marked=2)


def meaning(name: str, result: RunResult, wording: Wording | None = None) -> str:
    value = result.holdout[name].value
    if value is None:
        return "It cannot be measured on these cases."
    if name == "r2" and value <= 0:
        return f"The model accounts for none of the variation in {short(result.target)}."
    sentence = (not result.kind.is_ranked and METRICS[name].meaning_of_many) or METRICS[name].meaning
    no, yes = (class_name(result.target, label) for label in (result.labels if result.positive else ("", "")))
    if wording:
        sentence, no, yes = sentence.replace("cases", wording.cases), wording.no, wording.yes
    words = {"share": percent(value), "amount": number(value), "target": short(result.target), "yes": yes, "no": no}
    return sentence.format(**words)


def _baseline_meaning(report: ReportData) -> str:
    result = report.result
    if result.confusion is None:
        return f"The baseline ignores the inputs and predicts the mean of {short(result.target)} for every case."
    same = "The baseline ignores the inputs and gives every case the same answer"
    if result.money is None:
        return f"{same}."
    # The cheapest answer is often the rare class, against which any accuracy looks good.
    commonest = percent(max(map(sum, result.confusion)) / report.cases, 1)
    return f"{same}, the cheapest allowed. Always naming the commonest class would be right {commonest} of the time."
