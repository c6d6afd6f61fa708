"""What each phase publishes as its Prefect artifact: its part of the final report."""

from collections.abc import Iterable, Mapping, Sequence

from ..schemas.brief import Brief
from ..schemas.contract import Target
from ..schemas.findings import Finding
from ..schemas.profile import Profile
from ..schemas.results import Candidate, Check, Choice, Estimate, PreparationAccount, StepBack
from .blocks import Block, Document, Text
from .markdown import to_markdown


def objectives_markdown(brief: Brief) -> str:
    return _deliverable(brief.project, "Objectives and criteria", [Text(brief.objective)])


def data_markdown(name: str, profile: Profile, target: Target, findings: Sequence[Finding]) -> str:
    return _deliverable(name, "Data description and quality", [Text(own.message) for own in findings])


def preparation_markdown(name: str, account: PreparationAccount) -> str:
    return _deliverable(name, "Preparation", [Text(account.missing_reason)])


def leaderboard_markdown(
    name: str, candidates: Sequence[Candidate], metric: str, left_out: Mapping[str, str], step_back: StepBack | None
) -> str:
    return _deliverable(name, "Leaderboard", [Text(own.model) for own in candidates])


def scorecard_markdown(
    name: str,
    candidates: Sequence[Candidate],
    metric: str,
    choice: Choice,
    holdout: Mapping[str, Estimate],
    baseline: Mapping[str, float | None],
    checks: Sequence[Check],
) -> str:
    return _deliverable(name, "Scorecard and decision", [Text(own.sentence) for own in checks])


def _deliverable(name: str, title: str, blocks: Iterable[Block]) -> str:
    return to_markdown(Document(f"{name}: {title}", "", list(blocks)))
