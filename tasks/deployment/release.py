"""Storing a version with its report, and promoting it if it earns that."""

import time
from dataclasses import dataclass, replace

from ...report import ReportData, caution_sentences, render_html, render_markdown
from ...schemas.evidence import Evidence
from ...schemas.explanation import Explanation
from ...schemas.results import (
    Decision,
    Promotion,
    Rows,
    RunData,
    RunDecision,
    RunResult,
    RunSearch,
    RunTest,
    RunVersion,
    Seconds,
    SplitSummary,
)
from ...selection.folds import TUNING_ROWS
from ...store import Project
from ...store.bundle import library_versions, stage_bundle
from ..data_preparation.summary import deletion_findings, summarise_preparation
from ..evaluation.decision import Evaluation, model_findings
from .contest import judge_promotion
from .looks import count_looks
from .refit import Refit
from .release_findings import failed_release, release_findings
from .run import Run


@dataclass(frozen=True, repr=False, eq=False)
class Stored:
    report: ReportData
    markdown: str


def store_version(
    run: Run,
    refit: Refit,
    explanation: Explanation,
    evidence: Evidence,
    project: Project,
    fingerprint: str,
    started: float,
) -> Stored:
    """All under the project's lock: the report names its version, and the champion that it was compared with."""
    with project.locked():
        version = project.next_version()
        promotion = judge_promotion(project, version, run, fingerprint, _decision(run, refit))
        stored = _version(run, refit, project, version, promotion, fingerprint, time.monotonic() - started)
        parts = _decided(run, refit, version, promotion), _data(run, refit), _search(run), _test(run.evaluation), stored
        result = RunResult(**{name: value for part in parts for name, value in part})
        report = ReportData(
            run.brief, result, run.understanding.profile, explanation, evidence, contract=run.understanding.contract
        )
        result = result.model_copy(update={"cautions": caution_sentences(report)})
        report = replace(report, result=result)
        markdown = render_markdown(report)
        stage_bundle(project.path_of(version), refit.bundle, result, render_html(report), markdown)
        action = "promote" if promotion.promoted else "store"
        registry = project.registry().after(action, version, promotion.reason)
        if promotion.restored:
            reason = f"The champion could not stay, and this version is clearly better than version {version}."
            registry = registry.after("promote", promotion.restored, reason)
        project.commit(registry, new_version=version)
    return Stored(report, markdown)


def _decision(run: Run, refit: Refit) -> Decision:
    return run.evaluation.decision if refit.release.passed else "no-go"


def _decided(run: Run, refit: Refit, version: int, promotion: Promotion) -> RunDecision:
    evaluation = run.evaluation
    checks = (*evaluation.shown_checks, *failed_release(refit.release, run.objective.metric))
    return RunDecision(
        name=run.brief.project,
        version=version,
        decision=_decision(run, refit),
        promoted=promotion.promoted,
        reasons=tuple(check.sentence for check in checks if not check.passed),
        questions=evaluation.questions,
        checks=checks,
    )


def _data(run: Run, refit: Refit) -> RunData:
    understanding, leaderboard, holdout = run.understanding, run.leaderboard, run.evaluation.holdout
    target, split, plan = understanding.target, understanding.split, run.prepared.plan
    sampled = any(len(fold.training) > TUNING_ROWS for fold in split.folds)
    return RunData(
        task=target.task,
        target=target.name,
        positive=target.positive,
        labels=target.labels,
        rows=Rows(
            read=understanding.rows_read,
            development=len(split.development),
            holdout=len(split.holdout),
            deleted=len(split.development) - len(plan.training_rows(split.development)),
        ),
        split=SplitSummary(
            kind=split.kind,
            folds=len(split.folds),
            tuning_rows=TUNING_ROWS if sampled else None,
            time_column=split.time_column,
            group_column=split.group_column,
            group_overlap=split.group_overlap,
        ),
        preparation=summarise_preparation(plan, refit.training, understanding.contract, understanding.findings),
        findings=(
            *understanding.findings,
            *deletion_findings(plan, target),
            *model_findings(leaderboard.failures, holdout, run.objective),
            *release_findings(refit.release),
        ),
    )


def _search(run: Run) -> RunSearch:
    leaderboard, evaluation, chosen = run.leaderboard, run.evaluation, run.evaluation.chosen
    return RunSearch(
        metric=run.objective.metric,
        loss=run.objective.loss,
        candidates=leaderboard.candidates,
        chosen=chosen.model,
        choice=evaluation.choice,
        step_back=leaderboard.step_back,
        threshold=chosen.rule.threshold if chosen.rule.least_saving is None else None,
        threshold_reason=chosen.rule_reason,
    )


def _test(evaluation: Evaluation) -> RunTest:
    holdout, outcome = evaluation.holdout, evaluation.holdout.outcome
    return RunTest(
        holdout=holdout.estimates,
        baseline=holdout.baseline,
        confusion=outcome.confusion.round().astype(int).tolist() if outcome.kind.has_classes else None,
        interval=holdout.interval,
        grades=holdout.grades,
        time=evaluation.time,
        life=evaluation.life,
        money=evaluation.money,
        incumbent=evaluation.incumbent,
        rivals=evaluation.rivals,
        fairness=evaluation.fairness.groups,
        audit=evaluation.fairness.audit,
    )


def _version(
    run: Run, refit: Refit, project: Project, version: int, promotion: Promotion, fingerprint: str, seconds: float
) -> RunVersion:
    understanding, leaderboard, predictor = run.understanding, run.leaderboard, refit.bundle.predictor
    return RunVersion(
        inputs=tuple(predictor.preparation.inputs),
        description=predictor.learner.describe(),
        release=refit.release,
        looks=count_looks(project, understanding),
        promotion=promotion,
        fingerprint=fingerprint,
        libraries=library_versions(),
        seconds=Seconds(total=round(seconds, 2), modelling=round(leaderboard.seconds, 2)),
        report=str(project.report_of(version)),
    )
