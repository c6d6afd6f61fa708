"""The stored version: whether it became the champion, and how to repeat the run."""

from collections.abc import Iterator

from ...schemas.brief_file import to_toml
from ...schemas.findings import Code
from ...schemas.secrets import hide_password
from ..blocks import Block, CodeBlock, Details, Heading, TableBlock, Text
from ..figures import count, format_figure, interval, listed, metric_in_text, metric_title, short
from ..findings import list_findings
from ..report_data import ReportData
from . import Phase, section

LONGEST_BRIEF = 6000
GIVEN = "A DataFrame given in Python"


@section(Phase.DEPLOYMENT, 29)
def release(report: ReportData) -> Iterator[Block]:
    result = report.result
    if (check := result.release) is None:
        return
    yield Heading(f"The stored model {'passed' if check.passed else 'failed'} the release check")
    stored, tested = (format_figure(result.metric, value) for value in (check.stored, check.tested))
    fit = "a refit on all rows, so it has seen these" if check.fit == "refit" else "the tested model itself"
    yield Text(
        f"It was loaded, and scored {count(check.rows, 'holdout row')} as it will score new ones: "
        f"{metric_in_text(result.metric)} {stored}, against {tested} in the test. It is {fit}."
    )
    yield from list_findings([finding for finding in result.findings if finding.code == Code.RELEASE])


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
            f"{'Earlier champion' if contest.is_earlier else 'Champion'}, version {contest.champion}",
            format_figure(name, theirs.value),
            "" if theirs.low is None else interval(name, theirs),
        ],
    ]
    note = "The two could not be tested on the same rows, so each version's own holdout figure is compared."
    if lead:
        rows.append(["The champion's lead", format_figure(name, lead.value), interval(name, lead)])
        paired = count(contest.paired_rows or contest.fresh_rows, "holdout row")
        note = f"Both were tested on the same {paired}, which neither was fitted on."
    yield TableBlock(["", metric_title(name), "95% interval"], rows, note=note)


@section(Phase.DEPLOYMENT, 40)
def repeat(report: ReportData) -> Iterator[Block]:
    result, brief = report.result, to_toml(report.brief)
    if len(brief) > LONGEST_BRIEF:
        brief = f"{brief[:LONGEST_BRIEF]}\n# Cut short here. brief.toml has the rest."
    yield Heading("How to repeat this run")
    # With [outcome] the rows come from the events, and need no source.
    readings = [*([] if report.brief.outcome else [report.brief.data]), *report.brief.related.values()]
    sources = [short(hide_password(reading.source), 200) if reading.source else GIVEN for reading in readings]
    if all(reading.source for reading in readings):
        yield Text("The same data, brief and seed give the same result. The brief is stored beside this report:")
        yield CodeBlock("crispflow run brief.toml")
    else:
        yield Text(
            "The data was a DataFrame, which is not stored. The brief beside this report gives the same result "
            "only with the same DataFrame:"
        )
        yield CodeBlock('from crispflow.flows import crisp_dm\ncrisp_dm("brief.toml", table=frame)')
    facts = [
        ("Data", listed(sources, len(sources))),
        *([("Holdout", report.validation)] if report.validation else []),
        ("Fingerprint", result.fingerprint),
        ("Seed", str(report.brief.modelling.seed)),
        ("Versions", ", ".join(f"{name} {version}" for name, version in result.libraries.items())),
    ]
    yield TableBlock(["Item", "This run"], facts, "lp", style="stack")
    yield Details("The brief", [CodeBlock(brief)])
