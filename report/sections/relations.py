"""The strongest inputs against the target, and against each other."""

from collections.abc import Iterator, Sequence

from ...measures.slices import LEAST_ROWS
from ...schemas.contract import Target
from ...schemas.profile import Band, Correlations, Histogram, InputView, Pivot, Profile
from ..blocks import (
    FIRST_CARDS,
    FIRST_FEW,
    Block,
    Card,
    Details,
    Grid,
    Heading,
    Local,
    TableBlock,
    TableCell,
    Text,
)
from ..charts import GREY, SMALL, Axis, Bars, plot
from ..figures import LONGEST_CLASS, class_name, count, decimal, number, percent, quoted, short
from ..report_data import ReportData
from . import Phase, section

STRONG_CORRELATION = 0.7


@section(Phase.DATA_UNDERSTANDING, 20)
def relations(report: ReportData) -> Iterator[Block]:
    return describe_relations(report.profile, report.target)


def describe_relations(profile: Profile, target: Target) -> Iterator[Block]:
    if profile.views:
        yield Heading(f"Each input against {short(target.name)}")
        yield Text(
            "The strongest come first, from the development rows. An input's skill says how well it predicts on its "
            "own: 0 is chance and 1 is perfect."
        )
        cards = [_view(view, target, profile) for view in profile.views]
        across = 3 if target.kind.is_ranked else 2
        yield Grid(cards[:FIRST_CARDS], across)
        if more := cards[FIRST_CARDS:]:
            yield Details(f"The next {len(more)} of the {count(len(profile.skills), 'input')}", [Grid(more, across)])
        if drawn := [_histogram(other.name, other.histogram) for other in profile.views if other.histogram]:
            yield Local([Heading("How the strongest numbers are distributed"), Grid(drawn[:FIRST_CARDS], 3)])
    if profile.pivot:
        yield from _pivot(profile.pivot, target)
    if profile.correlations:
        yield from _correlations(profile.correlations)


Columns = tuple[list[str], str, list[list[str | TableCell]]]  # their titles, their alignment, and each band's cells


def _view(view: InputView, target: Target, profile: Profile) -> Card:
    scale = [band for other in profile.views for band in other.bands if band.rows >= LEAST_ROWS]  # one for all inputs
    header, align, cells = COLUMNS[target.task](view.bands, scale, target)
    rows = [[short(band.label, 40), f"{band.rows:,}", *line] for band, line in zip(view.bands, cells, strict=True)]
    table = TableBlock([f"Skill {decimal(view.skill, 2)}", "Rows", *header], rows, f"lr{align}")
    return Card(short(view.name), [table])


def _means(bands: Sequence[Band], scale: Sequence[Band], target: Target) -> Columns:
    means = [0.0, *(band.mean or 0.0 for band in scale)]
    return [f"Mean {short(target.name, 24)}"], "b", [[_mean(band, min(means), max(means))] for band in bands]


def _rates(bands: Sequence[Band], scale: Sequence[Band], target: Target) -> Columns:
    top = max((band.class_rows[1] / band.rows for band in scale), default=0) or 1  # so that a rare class still shows
    shares = [(band.class_rows[1], band.class_rows[1] / band.rows) for band in bands]
    header = [quoted(short(target.labels[1], LONGEST_CLASS)), "Share"]
    return header, "rb", [[f"{rows:,}", TableCell(percent(share), bar=min(1, share / top))] for rows, share in shares]


def _classes(bands: Sequence[Band], scale: Sequence[Band], target: Target) -> Columns:
    if len(target.labels) > FIRST_FEW:
        return ["Commonest", "Share"], "l", [_commonest(band, target) for band in bands]
    header = [short(label, LONGEST_CLASS) for label in target.labels]
    return header, "", [[TableCell(f"{rows:,}", heat=rows / band.rows) for rows in band.class_rows] for band in bands]


COLUMNS = {"regression": _means, "binary": _rates, "multiclass": _classes}


def _mean(band: Band, low: float, high: float) -> TableCell:
    if band.mean is None or band.rows < LEAST_ROWS:
        return TableCell("few rows", tone="quiet")
    return TableCell(number(band.mean), bar=(band.mean - low) / (high - low or 1))


def _commonest(band: Band, target: Target) -> list[str | TableCell]:
    most = max(band.class_rows)
    return [short(target.labels[band.class_rows.index(most)], LONGEST_CLASS), percent(most / band.rows)]


def _histogram(name: str, histogram: Histogram) -> Card:
    across, places = Axis.of_bars("", histogram.edges)
    up = Axis.over("Rows", [0, 5, *histogram.counts])
    chart = plot(f"Histogram of {short(name)}", across, up, [Bars(places, histogram.counts, GREY)], SMALL)
    return Card(short(name), [chart], "" if places == histogram.edges else "Outer bars span more values.")


def _pivot(pivot: Pivot, target: Target) -> Iterator[Block]:
    lines = [list(zip(values, rows, strict=True)) for values, rows in zip(pivot.values, pivot.rows, strict=True)]
    shown = [value for line in lines for value, rows in line if value is not None and rows >= LEAST_ROWS]
    if len(shown) < 2:
        return
    low, text = (min(shown), number) if pivot.label is None else (0.0, percent)

    def cell(value: float | None, rows: int) -> TableCell:
        if value is None or rows < LEAST_ROWS:
            return TableCell("·", tone="quiet")
        return TableCell(text(value), f"of {rows:,}", heat=(value - low) / (max(shown) - low or 1))

    what = (
        f"The mean of {short(target.name)}"
        if pivot.label is None
        else f"The share of {class_name(target.name, pivot.label)} cases"
    )
    yield Heading("The two strongest inputs together")
    yield Text(f"{what}, by {short(pivot.down)} (down) and {short(pivot.across)} (across).")
    yield TableBlock(
        ["", *(short(label, 30) for label in pivot.across_labels)],
        [
            [short(label, 30), *(cell(*value) for value in line)]
            for label, line in zip(pivot.down_labels, lines, strict=True)
        ],
        note=f"A dot stands for fewer than {LEAST_ROWS} rows." if len(shown) < sum(map(len, lines)) else "",
        style="matrix",
    )


def _correlations(correlations: Correlations) -> Iterator[Block]:
    names = [short(name, 60) for name in correlations.names]
    lower = [line[:place] for place, line in enumerate(correlations.values)]
    pairs = [
        (value, names[one], names[other]) for one, line in enumerate(lower) for other, value in enumerate(line) if value
    ]
    if not pairs:
        return
    value, one, other = max(pairs, key=lambda pair: abs(pair[0]))
    overlap = " They say much the same, so the model may lean on either." if abs(value) >= STRONG_CORRELATION else ""
    yield Heading("Inputs that move together")
    yield Text(
        "Rank correlations among the strongest numbers, from −1 (opposite) through 0 (unrelated) to 1 (alike). "
        f"The closest pair is {other} and {one}, at {decimal(value, 2)}.{overlap}"
    )
    rows = [
        [
            f"{place + 1}. {names[place]}",
            *(TableCell(decimal(value, 2), heat=value) for value in line),
            *[""] * (len(names) - 1 - place),
        ]
        for place, line in enumerate(lower)
    ]
    yield TableBlock(["", *map(str, range(1, len(names)))], rows, style="matrix")
