"""Storing a version with its report, and promoting it if it earns that."""

import time
from dataclasses import dataclass

from ...report import Story, render_html, render_markdown
from ...schemas.brief import Brief
from ...schemas.evidence import Evidence
from ...schemas.results import Promotion, Rows, RunResult, Seconds, SplitAccount
from ...store import Project
from ...store.bundle import library_versions, stage_bundle
from ..data_preparation.account import deletion_findings
from ..data_preparation.folds import TUNING_ROWS
from ..data_understanding.records import Understanding
from ..evaluation.decision import model_findings
from ..evaluation.verdict import Evaluation
from ..modelling.leaderboard import Leaderboard
from .contest import Challenger, judge_promotion
from .refit import Refit


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """The records of the first five phases."""

    brief: Brief
    understanding: Understanding
    fingerprint: str
    leaderboard: Leaderboard
    evaluation: Evaluation
    started: float  # by time.monotonic


@dataclass(frozen=True, repr=False, eq=False)
class Release:
    story: Story
    markdown: str


def store_version(run: Run, refit: Refit, evidence: Evidence, project: Project) -> Release:
    """All under the project's lock: the report names its version, and the champion that it was compared with."""
    metric, evaluation = run.leaderboard.prepared.objective.metric, run.evaluation
    challenger = Challenger(run.brief, run.understanding, evaluation.holdout, metric, run.fingerprint, evaluation.go)
    with project.locked():
        version = project.next_version()
        promotion = judge_promotion(project, version, challenger)
        result = _result(run, refit, version, promotion, str(project.report_of(version)))
        story = Story(run.brief, result, run.understanding.profile, refit.explanation, evidence)
        markdown = render_markdown(story)
        stage_bundle(project.path_of(version), refit.bundle, result, render_html(story), markdown)
        action = "promote" if promotion.promoted else "store"
        project.commit(project.registry().after(action, version, promotion.reason), new_version=version)
    return Release(story, markdown)


def _result(run: Run, refit: Refit, version: int, promotion: Promotion, report: str) -> RunResult:
    understanding, leaderboard, evaluation = run.understanding, run.leaderboard, run.evaluation
    target, split, plan = understanding.target, understanding.split, leaderboard.prepared.plan
    chosen, holdout, predictor = (
        leaderboard.trials[leaderboard.leader.model],
        evaluation.holdout,
        refit.bundle.predictor,
    )
    sampled = any(len(fold.training) > TUNING_ROWS for fold in split.folds)
    return RunResult(
        name=run.brief.project,
        version=version,
        decision="go" if evaluation.go else "no-go",
        promoted=promotion.promoted,
        reasons=tuple(check.sentence for check in evaluation.checks if not check.passed),
        task=target.task,
        target=target.name,
        positive=target.positive,
        labels=target.labels,
        metric=leaderboard.prepared.objective.metric,
        threshold=chosen.rule.threshold,
        threshold_reason=chosen.rule_reason,
        rows=Rows(
            read=understanding.rows_read,
            development=len(split.development),
            holdout=len(split.holdout),
            deleted=len(split.development) - len(plan.training_rows(split.development)),
        ),
        inputs=tuple(predictor.preparation.columns),
        split=SplitAccount(
            kind=split.kind,
            folds=len(split.folds),
            tuning_rows=TUNING_ROWS if sampled else None,
            time_column=split.time_column,
            group_column=split.group_column,
            group_overlap=split.group_overlap,
        ),
        preparation=refit.account,
        findings=(
            *understanding.findings,
            *deletion_findings(plan, understanding),
            *model_findings(leaderboard, holdout),
        ),
        candidates=leaderboard.candidates,
        chosen=chosen.candidate.model,
        description=predictor.learner.describe(),
        choice=evaluation.choice,
        step_back=leaderboard.step_back,
        holdout=holdout.estimates,
        baseline=holdout.baseline,
        confusion=tuple(map(tuple, holdout.outcome.confusion.tolist())) if target.labels else None,
        time=evaluation.time,
        money=evaluation.money,
        incumbent=evaluation.incumbent,
        checks=evaluation.checks,
        promotion=promotion,
        fingerprint=run.fingerprint,
        libraries=library_versions(),
        seconds=Seconds(total=round(time.monotonic() - run.started, 2), modelling=round(leaderboard.seconds, 2)),
        report=report,
    )
