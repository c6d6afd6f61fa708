"""The report of a run: the first screen, then the six phases."""

from .blocks import Document, Section
from .figures import count, short
from .html import to_html
from .markdown import to_markdown
from .opening import first_screen
from .report_data import ReportData
from .sections import Phase, blocks_of

TITLES = {
    Phase.BUSINESS_UNDERSTANDING: "What was asked",
    Phase.DATA_UNDERSTANDING: "What the data holds",
    Phase.DATA_PREPARATION: "How the data was prepared",
    Phase.MODELLING: "Which models were tried",
    Phase.EVALUATION: "How well the chosen model does",
    Phase.DEPLOYMENT: "How the stored model decides",
}


def render_html(report: ReportData) -> str:
    return to_html(_document(report))


def render_markdown(report: ReportData) -> str:
    return to_markdown(_document(report))


def _document(report: ReportData) -> Document:
    result = report.result
    facts = [
        short(report.brief.objective, 200).rstrip("."),
        f"Version {result.version}",
        count(result.rows.read, "row"),
        report.written.isoformat(),
    ]
    return Document(
        f"{short(result.name)}: model report",
        " · ".join(filter(None, facts)),
        list(first_screen(report)),
        [
            Section(title, blocks_of(phase, report), f"{phase.value} {phase.name.replace('_', ' ').capitalize()}")
            for phase, title in TITLES.items()
        ],
    )
