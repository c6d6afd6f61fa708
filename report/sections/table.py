"""The table: its shape, its target, what the guards found, and its columns."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set

from ...measures.slices import LEAST_ROWS
from ...schemas.contract import Target
from ...schemas.findings import Finding
from ...schemas.profile import ColumnSummary, Period, Profile
from ...schemas.results import RunResult
from ..blocks import FIRST_CARDS, FIRST_ROWS, MOST_ROWS, Block, Card, Grid, Heading, TableBlock, TableCell, Text, folded
from ..charts import GREY, PALETTE, Axis, Dots, Line, Mark, plot
from ..figures import cell_value, class_name, count, listed, percent, short
from ..findings import list_findings
from ..report_data import ReportData
from . import Phase, section

ROLES = ("target", "time", "group", "weight", "exposure", "stake", "protected", "input", "id", "dropped")


@section(Phase.DATA_UNDERSTANDING, 10)
def table(report: ReportData) -> Iterator[Block]:
    findings, split = report.result.findings, _split(report.result, report.validation)
    return describe_table(report.profile, report.target, findings, split, unlisted=report.unused_summaries)


def describe_table(
    profile: Profile, target: Target, findings: Sequence[Finding], *cards: Card, unlisted: Set[str] = frozenset()
) -> Iterator[Block]:
    types = Counter(column.type for column in profile.columns).most_common()
    gaps = f"{profile.incomplete_rows:,} ({percent(profile.incomplete_rows / profile.rows)})"
    blank_summaries = describe_blank_summaries(profile)
    yield Text(
        f"The table has {count(profile.rows, 'row')} and {count(len(profile.columns), 'column')} "
        f"({listed([f'{times:,} {kind}' for kind, times in types], len(types))}). "
        f"{blank_summaries}Rows with a gap in {'another' if blank_summaries else 'an'} input: "
        f"{gaps if profile.incomplete_rows else 'none'}."
    )
    yield Grid([_target(profile, target), *cards, *_over_time(profile.periods, target)])
    yield Heading("Findings")
    yield from list_findings(findings) if findings else [Text("The checks of the data found nothing to report.")]
    yield Heading("Columns")
    yield from _columns(profile, unlisted)
    if unlisted:
        yield Text(f"Not listed: {len(unlisted):,} summaries of events that the model does not use.", tone="quiet")


def describe_blank_summaries(profile: Profile) -> str:
    """Their blanks are not counted as gaps, so they are the inputs with more blanks than there are rows with a gap."""
    blank = sum(column.role == "input" and column.missing > profile.incomplete_rows for column in profile.columns)
    subject = count(blank, "summary is", "summaries are")
    return f"{subject} blank where there are too few events, which tells the model something too. " if blank else ""


def _target(profile: Profile, target: Target) -> Card:
    bands, total = list(profile.target_bands), sum(band.rows for band in profile.target_bands)
    note = ""
    if len(bands) > FIRST_ROWS:
        bands = sorted(bands, key=lambda band: -band.rows)[:FIRST_ROWS]
        note = f" Shown are the {FIRST_ROWS} largest groups of the {len(target.labels):,} classes."
    rows = [
        [short(band.label), f"{band.rows:,}", TableCell(percent(band.rows / total), bar=band.rows / total)]
        for band in bands
    ]
    shares = TableBlock([short(target.name), "Rows", "Share"], rows, "lrb")
    return Card("What is predicted", [shares], f"Among the development rows.{note}")


def _over_time(periods: Sequence[Period], target: Target) -> Iterator[Card]:
    shown = [(place, period) for place, period in enumerate(periods) if period.rows >= LEAST_ROWS]
    if len(shown) < 2:
        return
    if are_shares := target.kind.has_classes:
        codes = sorted(target.kind.watched, key=lambda code: -sum(period.class_rows[code] for _, period in shown))
        series = {
            class_name(target.name, target.labels[code]): [period.class_rows[code] / period.rows for _, period in shown]
            for code in codes[:FIRST_CARDS]
        }
        title = f"Share of {class_name(target.name, target.positive)}" if target.positive else "Share of each class"
    else:
        series, title = {"": [period.mean or 0.0 for _, period in shown]}, f"Mean {short(target.name)}"
    marks: list[Mark] = []
    unripe = []
    for (name, values), colour in zip(series.items(), PALETTE, strict=False):
        points = [(place, value) for (place, _), value in zip(shown, values, strict=True)]
        marks += [Line(points, colour, name if len(series) > 1 else ""), Dots(points, colour, radius=2.5)]
        unripe += [point for point in points if periods[point[0]].unripe]
    if unripe:
        marks.append(Dots(unripe, GREY, "Left out as too recent", "cross", 4.5))
    values = [value for line in series.values() for value in line]
    up = Axis.over(title, [0, *values] if are_shares else values, shares=are_shares)
    chart = plot(f"{title} by period", Axis.of_levels("", [period.label for period in periods]), up, marks)
    caption = "Among all rows. A fall or a rise at the very end may be outcomes that have not had time to show."
    yield Card(f"{short(target.name)} by period", [chart], caption)


def _split(result: RunResult, validation: str | None) -> Card:
    split, rows = result.split, result.rows
    parts = [("Development", rows.development, "to learn and choose"), ("Holdout", rows.holdout, "to test, once")]
    if unused := rows.read - rows.development - rows.holdout:
        parts.append(
            ("In neither", unused, "set aside, or in the gap between them" if split.kind == "time" else "set aside")
        )
    how = {
        "random": "The holdout was drawn at random.",
        "group": f"The holdout was drawn at random, keeping together the rows of one {short(split.group_column)}."
        if split.group_column
        else "The holdout was drawn at random, keeping copies of a row together.",
        "time": f"The holdout is the latest rows by {short(split.time_column or '')}.",
    }[split.kind]
    if validation:
        how = f"The holdout is {validation}."
    if split.group_overlap is not None:
        how += (
            f" {percent(split.group_overlap)} of its rows share their {short(split.group_column or 'group')} "
            "with a development row."
        )
    cells = [
        [TableCell(name, use), f"{size:,}", TableCell(percent(size / rows.read), bar=size / rows.read)]
        for name, size, use in parts
    ]
    return Card(
        "How the rows were used", [TableBlock(["Part", "Rows", "Share"], cells, "lrb")], f"{how} It steered no choice."
    )


def _columns(profile: Profile, unlisted: Set[str]) -> Iterator[Block]:
    places = {name: place for place, (name, _) in enumerate(profile.skills)}
    ordered = sorted(
        profile.columns, key=lambda column: (ROLES.index(column.role), places.get(column.name, len(places)))
    )
    ordered = [column for column in ordered if column.name not in unlisted]
    header = ["Column", "Type", "Role", "Blank", "Distinct", "Mean", "Median", "Lowest", "Highest"]
    rows = [_column(column, profile.rows) for column in ordered[:MOST_ROWS]]
    # A mean can be a row's value too, when a column has few values.
    yield from folded(TableBlock(header, rows, "lll", style="stack", local=4), "columns", len(ordered))


def _column(column: ColumnSummary, rows: int) -> list[str]:
    blank = f"{column.missing:,} ({percent(column.missing / rows)})" if column.missing else "0"
    values = (None,) * 4 if column.role in ("id", "group") else (column.mean, column.median, column.min, column.max)
    texts = ["" if value is None else value[:10] if isinstance(value, str) else cell_value(value) for value in values]
    return [short(column.name), column.type, column.role, blank, f"{column.distinct:,}", *texts]
