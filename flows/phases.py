"""The six phases of CRISP-DM. Each takes the records of those before it, and publishes its deliverable."""

import time
from dataclasses import replace

import pandas as pd

from ..schemas.brief import Brief
from ..schemas.results import RunResult
from ..store import Project
from ..tasks.business_understanding.goals import Goals
from ..tasks.business_understanding.steps import fix_goals, publish_objectives
from ..tasks.data_preparation.plan import Plan
from ..tasks.data_preparation.prepare import Prepared
from ..tasks.data_preparation.steps import decide_plan, prepare_data, publish_preparation
from ..tasks.data_understanding import Understanding
from ..tasks.data_understanding.steps import publish_description, understand
from ..tasks.deployment.release import Run
from ..tasks.deployment.steps import gather_evidence, publish_report, refit_on_all_rows, store_version
from ..tasks.evaluation.steps import explain_choice, measure_on_holdout, publish_scorecard, reach_decision
from ..tasks.evaluation.verdict import Evaluation
from ..tasks.modelling.leaderboard import Leaderboard
from ..tasks.modelling.step_back import aim_step_back, better_pass
from ..tasks.modelling.steps import publish_leaderboard, tune_candidates
from ..tasks.source import read_source
from .phase import phase


@phase("1 Business understanding")
def business_understanding(brief: Brief) -> Goals:
    """Fix the weights, costs and criteria before any row is seen."""
    goals = fix_goals(brief)
    publish_objectives(brief)
    return goals


@phase("2 Data understanding")
def data_understanding(brief: Brief, table: pd.DataFrame | None = None) -> Understanding:
    """Read and check the table, set the holdout aside, and describe the rest."""
    understanding = understand(read_source(brief.data, table), brief)
    publish_description(brief, understanding)
    return understanding


@phase("3 Data preparation")
def data_preparation(brief: Brief, goals: Goals, understanding: Understanding, plan: Plan | None = None) -> Prepared:
    """Decide the plan, unless modelling has sent one back, and prepare each fold."""
    prepared = prepare_data(brief, goals, understanding, plan or decide_plan(brief.preparation, understanding))
    publish_preparation(brief, prepared)
    return prepared


@phase("4 Modelling")
def modelling(brief: Brief, goals: Goals, understanding: Understanding, prepared: Prepared) -> Leaderboard:
    """Tune the candidates, and step back to preparation once if none is eligible."""
    started = time.monotonic()
    leaderboard = tune_candidates(brief, prepared)
    if change := aim_step_back(leaderboard, brief.preparation, understanding):
        second = tune_candidates(brief, data_preparation(brief, goals, understanding, change.plan))
        leaderboard = better_pass(leaderboard, second, change)
    publish_leaderboard(brief, leaderboard)
    return replace(leaderboard, seconds=time.monotonic() - started)


@phase("5 Evaluation")
def evaluation(brief: Brief, understanding: Understanding, leaderboard: Leaderboard) -> Evaluation:
    """Choose by the business weights, then test the choice on the holdout."""
    choice = explain_choice(leaderboard)
    holdout = measure_on_holdout(brief, understanding, leaderboard)
    verdict = reach_decision(brief, understanding, leaderboard, choice, holdout)
    publish_scorecard(brief, leaderboard, verdict)
    return verdict


@phase("6 Deployment")
def deployment(brief: Brief, run: Run, project: Project) -> RunResult:
    """Refit on all rows, store a version with its report, and promote it on go."""
    holdout, objective = run.evaluation.holdout, run.leaderboard.prepared.objective
    refit = refit_on_all_rows(brief, run.understanding, run.leaderboard, holdout)
    evidence = gather_evidence(run.understanding, holdout, objective, refit.explanation)
    release = store_version(run, refit, evidence, project)
    publish_report(release)
    return release.story.result
