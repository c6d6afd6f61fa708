"""The six phases of CRISP-DM. Each takes the records of those before it, and publishes its deliverable."""

import time
from dataclasses import replace

import pandas as pd

from ..measures.objective import Objective
from ..report import ReportData
from ..schemas.brief import Brief, EvaluationSettings
from ..schemas.progress import FIRST_PHASE
from ..selection.threads import workers_for
from ..store import Project
from ..tables.building import Sources
from ..tasks.building.steps import build_table
from ..tasks.business_understanding.steps import fix_goals, publish_objectives
from ..tasks.data_preparation.plan import Plan
from ..tasks.data_preparation.prepare import Prepared
from ..tasks.data_preparation.steps import decide_plan, prepare_data, publish_preparation
from ..tasks.data_preparation.summaries import drop_repeated_summaries
from ..tasks.data_understanding import Understanding
from ..tasks.data_understanding.steps import publish_description, questions_on_holdout, understand
from ..tasks.deployment.run import Run
from ..tasks.deployment.steps import explain_model, gather_evidence, publish_report, refit_and_check, store_version
from ..tasks.evaluation import steps as evaluate
from ..tasks.evaluation.decision import Evaluation
from ..tasks.modelling.leaderboard import Leaderboard
from ..tasks.modelling.step_back import aim_step_back, better_pass
from ..tasks.modelling.steps import publish_leaderboard, tune_candidates
from ..tasks.preflight import set_objective
from ..tasks.step import step
from ..tasks.withheld import withhold_lone_levels
from .phase import phase


@phase(FIRST_PHASE)
def business_understanding(brief: Brief) -> EvaluationSettings:
    """Fix the weights, costs and criteria before any row is seen."""
    goals = fix_goals(brief)
    publish_objectives(brief)
    return goals


@phase("2 Data understanding")
def data_understanding(brief: Brief, table: pd.DataFrame | None = None, tables: Sources | None = None) -> Understanding:
    """Read, build and check the table, set the holdout aside, and describe the rest."""
    built = build_table(brief, table, tables)
    withhold_lone_levels(built.frame)
    understanding = understand(built, brief, tables, table)
    if brief.data.validation:
        withhold_lone_levels(understanding.split.all_rows.table)
    if brief.summarises:
        understanding = step(drop_repeated_summaries)(brief, understanding)
    publish_description(brief, understanding)
    return understanding


@phase("3 Data preparation")
def data_preparation(
    brief: Brief, objective: Objective, understanding: Understanding, plan: Plan | None = None
) -> Prepared:
    """Decide the plan, unless modelling has sent one back, and prepare each fold."""
    plan = plan or decide_plan(brief, understanding.contract, understanding.split)
    prepared = prepare_data(brief, plan, understanding.split, objective)
    publish_preparation(brief.project, prepared, understanding.contract, understanding.findings)
    return prepared


@phase("4 Modelling")
def modelling(
    brief: Brief, objective: Objective, understanding: Understanding, prepared: Prepared
) -> tuple[Prepared, Leaderboard]:
    """Tune the candidates, and step back to preparation once if the best is not sound."""
    started = time.monotonic()
    board = tune_candidates(brief, objective, prepared)
    if change := aim_step_back(board.leader, prepared, brief.preparation, understanding.split, objective):
        again = data_preparation(brief, objective, understanding, change.plan)
        prepared, board = better_pass(
            (prepared, board), (again, tune_candidates(brief, objective, again)), change, objective
        )
    publish_leaderboard(brief.project, objective.metric, board)
    return prepared, replace(board, seconds=time.monotonic() - started)


@phase("5 Evaluation")
def evaluation(
    brief: Brief, objective: Objective, understanding: Understanding, prepared: Prepared, board: Leaderboard
) -> Evaluation:
    """Choose by the business weights, then test the choice on the holdout."""
    split = understanding.split
    chosen, choice = evaluate.explain_choice(board, objective)
    held = evaluate.measure_on_holdout(chosen, board.baseline, prepared, split, objective, workers_for(brief))
    if brief.evaluation.interval:
        held = evaluate.with_bounds(held, chosen, prepared.folds, split.development, brief.evaluation.interval)
    if brief.evaluation.grades:
        held = evaluate.with_grades(held, brief.evaluation.grades)
    over_time = rival = money = None
    if split.in_time_folds:
        over_time = evaluate.compare_with_in_time(brief, chosen, prepared.plan, split, objective, held.figure)
    if brief.evaluation.incumbent:
        rival = evaluate.compare_with_incumbent(brief, understanding.contract, split.development, objective, held)
    if objective.costs is not None:
        money = evaluate.price_policies(objective, held, rival, brief.modelling.seed)
        money = evaluate.settle_savings(brief, objective, split, chosen, prepared.folds, held, money)
    today, questions = rival.comparison if rival else None, understanding.questions
    if questions:
        questions = evaluate.weigh_questions(
            brief, questions, chosen, board.baseline, prepared.plan, split.folds, objective
        )
    fairness = evaluate.audit_all_rows(brief, understanding.contract, objective, split, chosen, prepared.folds, held)
    questions = (*questions, *questions_on_holdout(brief, understanding), *fairness.questions)
    rivals = evaluate.compare_with_rivals(prepared, split, objective, held)
    checks = evaluate.run_checks(chosen, held, objective, split, over_time, money, today, questions, fairness, rivals)
    life = prepared.plan.timeline and evaluate.measure_shelf_life(chosen, prepared.plan, split, objective, held)
    verdict = Evaluation(chosen, choice, held, over_time, money, today, checks, questions, fairness, rivals, life)
    evaluate.publish_scorecard(brief.project, board.candidates, objective.metric, verdict)
    return verdict


def up_to_the_decision(brief: Brief, goals: EvaluationSettings, understanding: Understanding) -> Run:
    """Phases 3 to 5."""
    objective = set_objective(
        brief.model_copy(update={"evaluation": goals}), understanding.contract, understanding.split
    )
    prepared, board = modelling(brief, objective, understanding, data_preparation(brief, objective, understanding))
    verdict = evaluation(brief, objective, understanding, prepared, board)
    return Run(brief, objective, understanding, prepared, board, verdict)


@phase("6 Deployment")
def deployment(brief: Brief, run: Run, project: Project, fingerprint: str, started: float) -> ReportData:
    """Refit on all rows, store a version with its report, and promote it on go."""
    chosen, holdout = run.evaluation.chosen, run.evaluation.holdout
    refit = refit_and_check(run)
    explanation = explain_model(chosen, refit, run.leaderboard.trials, run.prepared, run.objective)
    evidence = gather_evidence(run.understanding, holdout, run.objective, explanation, brief.schedule.top)
    release = store_version(run, refit, explanation, evidence, project, fingerprint, started)
    publish_report(brief.project, release.markdown)
    return release.report
