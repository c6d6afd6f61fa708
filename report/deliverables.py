"""What each phase publishes as its Prefect artifact: its part of the final report."""

from collections.abc import Iterable, Mapping, Sequence

from ..schemas.brief import Brief
from ..schemas.contract import Target
from ..schemas.findings import Finding
from ..schemas.profile import Profile
from ..schemas.results import Candidate, Check, Choice, Estimate, PreparationSummary, StepBack
from .blocks import Block, Document, Heading, Text
from .figures import metric_title, quoted, short
from .markdown import to_markdown
from .sections.choice import describe_choice
from .sections.decision import describe_decision
from .sections.holdout import metric_table
from .sections.leaderboard import describe_leaderboard, scale_of
from .sections.objectives import describe_objectives
from .sections.preparation import describe_preparation
from .sections.relations import describe_relations
from .sections.table import describe_table


def objectives_markdown(brief: Brief) -> str:
    data, metric = brief.data, brief.evaluation.metric
    target = short(data.target or "") + (f": whether a case is {quoted(data.positive)}." if data.positive else "")
    measure = "The usual metric for this kind of target." if metric == "auto" else metric_title(metric)
    return _deliverable(brief.project, "Objectives and criteria", describe_objectives(brief, target, measure))


def data_markdown(name: str, profile: Profile, target: Target, findings: Sequence[Finding]) -> str:
    blocks = [*describe_table(profile, target, findings), *describe_relations(profile, target)]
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
) -> str:
    blocks = [*describe_decision(checks), *describe_choice(candidates, choice), Text(scale_of(metric))]
    blocks += [Heading("On the holdout"), metric_table(metric, holdout, baseline, meanings={})]
    return _deliverable(name, "Scorecard and decision", blocks)


def _deliverable(name: str, title: str, blocks: Iterable[Block]) -> str:
    return to_markdown(Document(f"{short(name)}: {title}", "", list(blocks)))
