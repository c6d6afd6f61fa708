"""Whether this version became the champion."""

from collections.abc import Iterator

from ..blocks import Block, Heading, Table, Text
from ..figures import count, format_figure, interval, metric_title
from ..report_data import ReportData
from . import Phase, section


@section(Phase.DEPLOYMENT, 30)
def promotion(report: ReportData) -> Iterator[Block]:
    result, contest = report.result, report.result.promotion.contest
    yield Heading(f"Version {result.version} {'became' if result.promoted else 'did not become'} the champion")
    yield Text(f"{result.promotion.reason} The champion is the version that scores new cases.")
    if contest is None or contest.champion_figure is None:
        return
    name, theirs, lead = contest.metric, contest.champion_figure, contest.champion_lead
    rows = [
        [f"Challenger, version {result.version}", format_figure(name, contest.challenger_figure), ""],
        [
            f"Champion, version {contest.champion}",
            format_figure(name, theirs.value),
            "" if theirs.low is None else interval(name, theirs),
        ],
    ]
    fresh = count(contest.fresh_rows, "holdout row")
    note = f"With only {fresh} new to the champion, each version's own holdout figure is compared."
    if lead:
        rows.append(["The champion's lead", format_figure(name, lead.value), interval(name, lead)])
        note = f"Both were tested on the {fresh} that the champion had never seen."
    yield Table(["", metric_title(name), "95% interval"], rows, note=note)
