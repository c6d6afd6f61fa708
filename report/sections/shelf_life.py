"""How the model ages, and by when to retrain it."""

from collections.abc import Iterator

from ...schemas.life import Life
from ...schemas.spans import UNITS, Span
from ..blocks import Block, Card, Chart, Grid, Heading, TableBlock, TableCell, Text
from ..charts import ORANGE, Axis, Dots, Line, Mark, plot
from ..figures import format_figure, listed, metric_title, percent
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 32)
def shelf_life(report: ReportData) -> Iterator[Block]:
    life, metric = report.result.life, report.result.metric
    if life is None:
        return
    yield Heading("Shelf life")
    yield Text(
        f"{retraining(life)} The date counts from its last training row, and allows at least "
        f"{Span.parse(life.span).in_words}, which is how long each fit was used in the test."
    )
    yield Text(life.form or "It uses no trend, and gives old rows as much weight as recent ones.", "Trend and season.")
    rows = [
        [
            f"Up to {Span.parse(age.age).in_words}",
            format_figure(metric, age.value),
            percent(age.level),
            TableCell("Hold") if age.holds else TableCell("Fail", tone="warn"),
        ]
        for age in life.by_age
    ]
    header = ["Age", metric_title(metric), "Predicted over actual", "Checks"]
    if all(age.level is None for age in life.by_age):
        for line in (header, *rows):
            del line[2]
    table = TableBlock(header, rows)
    cards = [Card("The first fit, never retrained", [table])]
    if chart := _ageing(life, metric):
        cards.insert(0, Card("How it ages", [chart]))
    yield Grid(cards)


def retraining(life: Life) -> str:
    """The shelf life in one sentence."""
    failed = next((age for age in life.by_age if not age.holds), None)
    if not life.by_age:
        return f"Retrain it by {life.retrain_by}."
    if failed is None:
        tested = f"still passed its checks at {Span.parse(life.by_age[-1].age).in_words} old, the most that was tested"
    else:
        tested = f"failed a check within {Span.parse(failed.age).in_words}"
    return f"Retrain it by {life.retrain_by}: left as it was, it {tested}."


def period_tested(life: Life) -> str:
    first, last = life.tested
    return f"of {first}" if first == last else f"from {first} to {last}"


def unseen_months(life: Life) -> Iterator[Text]:
    if life.unseen_months:
        text = f"It has never seen {listed(life.unseen_months, 12)}, so it knows nothing of that season."
        yield Text(text, "Part of the year is new to it.", "warn")


def _ageing(life: Life, metric: str) -> Chart | None:
    ages = [age for age in life.by_age if age.value is not None]
    if len(ages) < 2:
        return None
    points = [(float(Span.parse(age.age).count), age.value or 0) for age in ages]
    marks: list[Mark] = [Line(points), Dots(points)]
    if failed := [point for point, age in zip(points, ages, strict=True) if not age.holds]:
        marks.append(Dots(failed, ORANGE, "A check fails", "ring", 7))
    across = Axis.over(f"Age in {UNITS[Span.parse(life.span).unit]}", [0, *(age for age, _ in points)])
    up = Axis.over(metric_title(metric), [0, *(value for _, value in points)])
    return plot(f"{metric_title(metric)} by the model's age", across, up, marks)
