"""The report of a run, and the part of it that each phase publishes as its Prefect artifact."""

from collections.abc import Iterable, Mapping, Sequence

from ..schemas.brief import Brief
from ..schemas.contract import Target
from ..schemas.findings import Finding, Question
from ..schemas.profile import Profile
from ..schemas.results import Candidate, Check, Choice, Estimate, PreparationSummary, StepBack
from .blocks import Block, Document, Heading, Section, Text
from .figures import count, metric_title, quoted, short
from .html import to_html
from .markdown import to_markdown
from .opening import first_screen
from .report_data import ReportData
from .sections import Phase, blocks_of
from .sections.choice import describe_choice, describe_decision, describe_questions
from .sections.holdout import metric_table
from .sections.leaderboard import describe_leaderboard, scale_of
from .sections.objectives import describe_objectives
from .sections.preparation import describe_preparation
from .sections.relations import describe_relations
from .sections.table import describe_table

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
    positive = f"the {aim.who} {aim.does} within {aim.within}" if (aim := report.aim) else report.yes
    facts = [
        short(report.brief.objective, 200).rstrip("."),
        f"Positive class: {positive}" if result.positive else "",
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


def objectives_markdown(brief: Brief) -> str:
    data, metric = brief.data, brief.evaluation.metric
    target = short(data.target or "") + (f": whether it is {quoted(data.positive)}." if data.positive else "")
    measure = "The usual metric for this kind of target." if metric == "auto" else metric_title(metric)
    return _deliverable(brief.project, "Objectives and criteria", describe_objectives(brief, target, measure))


def data_markdown(
    name: str, profile: Profile, target: Target, findings: Sequence[Finding], questions: Sequence[Question] = ()
) -> str:
    blocks = [
        *describe_questions(questions),
        *describe_table(profile, target, findings),
        *describe_relations(profile, target),
    ]
    return _deliverable(name, "Data description and quality", blocks)


def preparation_markdown(name: str, summary: PreparationSummary) -> str:
    return _deliverable(name, "Preparation", describe_preparation(summary))


def leaderboard_markdown(
    name: str, candidates: Sequence[Candidate], metric: str, left_out: Mapping[str, str], step_back: StepBack | None
) -> str:
    return _deliverable(name, "Leaderboard", describe_leaderboard(candidates, metric, left_out, step_back))


def scorecard_markdown(
    name: str,
    candidates: Sequence[Candidate],
    metric: str,
    choice: Choice,
    holdout: Mapping[str, Estimate],
    baseline: Mapping[str, float | None],
    checks: Sequence[Check],
    questions: Sequence[Question] = (),
) -> str:
    blocks = [*describe_decision(checks, questions), *describe_choice(candidates, choice), Text(scale_of(metric))]
    blocks += [Heading("On the holdout"), metric_table(metric, holdout, baseline, meanings={})]
    return _deliverable(name, "Scorecard and decision", blocks)


def _deliverable(name: str, title: str, blocks: Iterable[Block]) -> str:
    return to_markdown(Document(f"{short(name)}: {title}", "", list(blocks)))
