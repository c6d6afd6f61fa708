"""The report of a segmentation."""

from collections.abc import Iterator, Sequence

from ..measures.slices import LEAST_ROWS
from ..schemas.profile import Histogram
from ..schemas.segments import Segmentation, SegmentMap, Trait
from .blocks import (
    FIRST_CARDS,
    MOST_ROWS,
    Block,
    Bullets,
    Card,
    Chart,
    Document,
    Grid,
    Local,
    Section,
    TableBlock,
    TableCell,
    Text,
    Tone,
    Verdict,
)
from .charts import GREY, ORANGE, PALETTE, Axis, Bars, Dots, Line, plot
from .figures import count, decimal, listed, percent, short
from .findings import list_findings
from .html import to_html
from .markdown import to_markdown

VERDICTS: dict[str, tuple[str, str, Tone]] = {
    "clear": ("Clear", "{k} distinct segments", "good"),
    "weak": ("Weak", "{k} overlapping segments", "warn"),
    "none": ("None", "No natural segments", "bad"),
}
METHODS = {
    "euclidean": "k-means, with each number scaled by its spread so that units do not matter.",
    "cosine": "k-means on cosine distance, which compares the mix of a row's amounts and not their size.",
    "gower": "k-medoids on Gower distance, which adds up the differences in numbers and categories alike.",
}
SHAPES = ("dot", "ring", "cross")
TINT = 0.55  # light enough for small print to be read on it


def segments_html(result: Segmentation) -> str:
    return to_html(_document(result))


def segments_markdown(result: Segmentation) -> str:
    """For the Prefect server, so without single rows."""
    return to_markdown(_document(result))


def _document(result: Segmentation) -> Document:
    word, headline, tone = VERDICTS[result.structure]
    subtitle = (
        f"{count(result.rows, 'row')} of {short(result.source)}, grouped by {count(len(result.inputs), 'column')}"
    )
    verdict = Verdict(word, headline.format(k=result.k), result.summary, tone)
    sections = [
        Section("How the segments differ", [*_charts(result), *_shared(result, list(_portraits(result)))]),
        Section("How they were found", list(_method(result))),
    ]
    opening = [verdict, *_shared(result, [_overview(result)])]
    return Document(f"Segments of {result.name}", subtitle, opening, sections)


def _shared(result: Segmentation, blocks: list[Block]) -> list[Block]:
    """The description of a very small segment would all but quote its rows."""
    return blocks if result.segments[-1].rows >= LEAST_ROWS else [Local(blocks)]


def _overview(result: Segmentation) -> TableBlock:
    header = ["Segment", "Rows", "What sets it apart", *([short(result.target)] if result.target else [])]
    rows = [
        [
            str(segment.segment),
            TableCell(f"{segment.rows:,}", percent(segment.rows / result.rows)),
            segment.description,
            segment.outcome or "",
        ][: len(header)]
        for segment in result.segments
    ]
    note = "“Mostly” gives the range of 8 rows in 10; a percentage, the share of the segment with that level."
    if result.target:
        note += f" {short(result.target)} played no part in the grouping. In the whole table: {result.outcome}."
    return TableBlock(header, rows, align="lrpl"[: len(header)], note=note, style="stack")


def _charts(result: Segmentation) -> Iterator[Block]:
    drawn = _map(result.map) if isinstance(result.map, SegmentMap) else _histograms(result.inputs[0], result.map)
    cards: list[Card | Local] = [Local([drawn])]
    if len(result.silhouettes) > 1:
        caption = "The silhouette is near 1 when rows are much closer to their own segment than to the next."
        if result.silhouette < max(silhouette for _, silhouette in result.silhouettes):
            caption += " The highest was passed over: it joins groups that stand apart, or makes one of a few strays."
        cards.append(Card(f"Why {result.k} segments", [_silhouettes(result)], caption))
    else:
        cards.append(Card("The size of each segment", [_sizes(result)]))
    yield Grid(cards)


def _histograms(column: str, histograms: Sequence[Histogram]) -> Card:
    across, edges = Axis.of_bars(column, histograms[0].edges)
    heights, marks = [0] * len(histograms[0].counts), []
    for place, histogram in reversed(list(enumerate(histograms))):  # stacked, so the tallest is drawn first
        heights = [below + rows for below, rows in zip(heights, histogram.counts, strict=True)]
        marks.insert(0, Bars(edges, heights, PALETTE[place % len(PALETTE)], f"Segment {place + 1}"))
    chart = plot(f"{short(column)} by segment", across, Axis.over("Rows", [0, 5, *heights]), marks)
    return Card("The rows, by segment", [chart], "From a sample without the outliers.")


def _map(drawn: SegmentMap) -> Card:
    caption = "Each mark is a row, from a sample without the outliers."
    if drawn.is_projection:
        caption += " The columns are flattened to two blends, so segments that overlap here may still be apart."
    marks = [
        Dots(points, PALETTE[place % len(PALETTE)], f"Segment {place + 1}", SHAPES[place % len(SHAPES)], 1.8, 0.65)
        for place, points in enumerate(drawn.points)
    ]
    across = Axis.over(drawn.across, (x for points in drawn.points for x, _ in points))
    up = Axis.over(drawn.up, (y for points in drawn.points for _, y in points))
    return Card("The rows, by segment", [plot("A sample of the rows, coloured by segment", across, up, marks)], caption)


def _silhouettes(result: Segmentation) -> Chart:
    points = [(place, silhouette) for place, (_, silhouette) in enumerate(result.silhouettes)]
    chosen = [
        point
        for point, (_, silhouette) in zip(points, result.silhouettes, strict=True)
        if silhouette == result.silhouette
    ]
    across = Axis.of_levels("Number of segments", [str(k) for k, _ in result.silhouettes])
    up = Axis.over("Silhouette", [0, *(silhouette for _, silhouette in points)])
    marks = [Line(points, GREY), Dots(points, GREY, radius=2.5), Dots(chosen[:1], ORANGE, "Chosen", radius=5)]
    return plot("The silhouette at each number of segments", across, up, marks)


def _sizes(result: Segmentation) -> Chart:
    marks = [
        Bars([place - 0.35, place + 0.35], [segment.rows], PALETTE[place % len(PALETTE)])
        for place, segment in enumerate(result.segments)
    ]
    across = Axis.of_levels("Segment", [str(segment.segment) for segment in result.segments])
    return plot("The rows in each segment", across, Axis.over("Rows", [0, result.segments[0].rows]), marks)


def _portraits(result: Segmentation) -> Iterator[Block]:
    def cell(trait: Trait) -> TableCell:
        return TableCell(trait.typical, trait.detail, heat=TINT * trait.lean)

    yield Text(
        "A number shows its median and the range of 8 rows in 10; a category, its commonest level. Blue is higher "
        "or commoner than in the other segments, and orange lower. The columns that differ most come first."
    )
    for start in range(0, result.k, FIRST_CARDS):
        shown = slice(start, start + FIRST_CARDS)
        header = ["Column", *(f"Segment {segment.segment}" for segment in result.segments[shown]), "All rows"]
        rows = [
            [
                TableCell(short(portrait.column), "" if portrait.column in result.inputs else "not used"),
                *map(cell, portrait.traits[shown]),
                cell(portrait.overall),
            ]
            for portrait in result.portraits
        ]
        yield TableBlock(header, rows, style="stack")


def _method(result: Segmentation) -> Iterator[Block]:
    items = [
        Text(f"{METHODS[result.distance]} Silhouette {decimal(result.silhouette, 2)}; seed {result.seed}.", "Method:"),
        Text(f"{listed([short(name) for name in result.inputs], MOST_ROWS)}.", "Columns used:"),
    ]
    for reason, names in result.left_out_by_reason().items():
        items.append(Text(f"{listed([short(name) for name in names], MOST_ROWS)}.", f"Left out {reason}:"))
    if result.outliers:
        text = (
            f"{count(result.outliers, 'row')}, given to the nearest segment but with no say in where the centres lie."
        )
        items.append(Text(text, "Outliers:"))
    if result.blank_rows:
        text = f"{count(result.blank_rows, 'row')} with no value in any column used, counted in segment 1."
        items.append(Text(text, "Blank:", "warn"))
    yield Bullets(items)
    yield from list_findings(result.findings)
    yield Text("assignments.csv, beside this report, gives the segment of every row.", tone="quiet")
