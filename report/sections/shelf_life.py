"""How the model ages, and by when to retrain it."""

from collections.abc import Iterator

from ...schemas.life import Life
from ...schemas.spans import Span
from ..blocks import Block, Card, Chart, Grid, Heading, TableBlock, TableCell, Text
from ..charts import Axis, Dots, Line, plot
from ..figures import format_figure, listed, metric_title, percent
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 32)
def shelf_life(report: ReportData) -> Iterator[Block]:
    life, metric = report.result.life, report.result.metric
    if life is None:
        return
    first, last = life.tested
    tested = f"The holdout runs from {first} to {last}, and the figures and their intervals describe that time."
    if life.fits > 1:
        tested += f" It was tested as the model will be used: fitted {life.fits} times, each time on all earlier rows."
    yield Heading("Shelf life")
    yield Text(f"{tested} {life.form or 'It uses no trend, and gives old rows as much weight as recent ones.'}")
    yield Text(
        f"{retraining(life)} That is its last training date, plus the oldest age at which the checks still held."
    )
    rows = [
        [
            f"Up to {Span.parse(age.age).in_words}",
            format_figure(metric, age.value),
            percent(age.level),
            TableCell("Hold") if age.holds else TableCell("Fail", tone="warn"),
        ]
        for age in life.by_age
    ]
    table = TableBlock(["Age", metric_title(metric), "Predicted over actual", "Checks"], rows)
    cards = [Card("The first fit, never retrained", [table])]
    if chart := _ageing(life, metric):
        cards.insert(0, Card("How it ages", [chart]))
    yield Grid(cards)


def retraining(life: Life) -> str:
    return f"Retrain it by {life.retrain_by}."


def unseen_months(life: Life) -> Iterator[Text]:
    if life.unseen_months:
        text = f"It has never seen {listed(life.unseen_months, 12)}, so it knows nothing of that season."
        yield Text(text, "Part of the year is new to it.", "warn")


def _ageing(life: Life, metric: str) -> Chart | None:
    ages = [(Span.parse(age.age), age.value) for age in life.by_age if age.value is not None]
    if len(ages) < 2:
        return None
    points = [(float(span.count), value) for span, value in ages]
    across = Axis.over(f"Age in {ages[-1][0].in_words.split()[-1]}", [0, *(age for age, _ in points)])
    up = Axis.over(metric_title(metric), [0, *(value for _, value in points)])
    return plot(f"{metric_title(metric)} by the model's age", across, up, [Line(points), Dots(points)])
