"""Tuning one family for the business score. Settings that trail after the first folds are dropped."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

from ..learners.families import families
from ..learners.learner import MANY_CLASSES, Learner, Settings, Shape
from ..measures.objective import Objective
from ..schemas.brief import Effort
from .folds import PreparedFold
from .frontier import frontier
from .threads import single_threaded_algebra
from .trial import FoldRun, Judge, Standing, Trial, run_fold

SHARE_THAT_GOES_ON = 0.4
ROWS_FOR_ONE_FOLD = 2000  # validation rows from which the first fold alone ranks the settings
LEAST_ROWS_TO_DROP_ON = 300  # validation rows; on fewer, the order of settings is mostly chance
SPARE_STAGES = 2
Entry = tuple[Settings, list[list[FoldRun]]]  # a recipe, and its runs by fold and stage


@dataclass(frozen=True)
class Search:
    """What to tune, and for what."""

    model: str
    objective: Objective
    shape: Shape
    effort: Effort
    fixed: Settings
    threads: int


@dataclass(frozen=True, repr=False, eq=False)
class Tuned:
    best: Trial
    most_accurate: Trial
    frontier: tuple[Trial, ...]  # not finalised
    runner_up: Trial | None = None  # the best of the other recipes, which gives a vote variety


def tune(folds: Sequence[PreparedFold], search: Search) -> Tuned:
    with single_threaded_algebra():
        judge, recipes = Judge(folds, search.objective), _recipes(search)
        tried = sum(len(_stages(search.model, recipe)) for recipe in recipes)
        entries: list[Entry] = [(recipe, []) for recipe in recipes]
        heat = 1 if len(folds[0].validation) >= ROWS_FOR_ONE_FOLD else 2
        for number, fold in enumerate(folds):
            if number == heat and sum(len(early.validation) for early in folds[:heat]) >= LEAST_ROWS_TO_DROP_ON:
                entries = _going_on(search.model, entries, [_trials(judge, search.model, *entry) for entry in entries])
            for recipe, runs in entries:
                runs.append(run_fold(search.model, recipe, fold, search.threads))
        by_recipe = sorted((_trials(judge, search.model, *entry) for entry in entries), key=_promise, reverse=True)
        runner_up = judge.finalised(_best(by_recipe[1])) if len(by_recipe) > 1 else None
        return replace(settle(judge, [trial for trials in by_recipe for trial in trials], tried), runner_up=runner_up)


def settle(judge: Judge, trials: list[Trial], tried: int) -> Tuned:
    kept = tuple(replace(trial, settings_tried=tried) for trial in frontier(trials))
    return Tuned(judge.finalised(kept[0]), judge.finalised(max(kept, key=lambda trial: trial.accuracy)), kept)


def _going_on(model: str, entries: list[Entry], trials: list[list[Trial]]) -> list[Entry]:
    """The most promising recipes, and the most accurate, against which a choice is measured."""
    places = sorted(range(len(entries)), key=lambda place: _promise(trials[place]), reverse=True)
    accurate = max(places, key=lambda place: max(trial.accuracy for trial in trials[place]))
    kept = dict.fromkeys([*places[: max(2, ceil(SHARE_THAT_GOES_ON * len(places)))], accurate])
    return [_shortened(families()[model], entries[place], trials[place]) for place in kept]


def _shortened(family: type[Learner], entry: Entry, trials: list[Trial]) -> Entry:
    """Without the stages that lie well past both its best and its most accurate."""
    recipe, runs = entry
    if not family.stages_add_work or family.staged is None or len(trials) == 1:
        return entry
    last = max(map(trials.index, (_best(trials), max(trials, key=lambda trial: trial.accuracy))))
    count = last + 1 + SPARE_STAGES
    return {**recipe, family.staged: recipe[family.staged][:count]}, [stages[:count] for stages in runs]


def _recipes(search: Search) -> list[Settings]:
    family, recipes = families()[search.model], []
    narrowed = search.shape.classes > MANY_CLASSES and search.effort != "thorough"
    for proposed in family.recipes(search.shape, search.effort)[: 1 if narrowed else None]:
        if narrowed and family.staged:
            proposed[family.staged] = proposed[family.staged][::-4][::-1]
        if (recipe := {**proposed, **search.fixed}) not in recipes:
            recipes.append(recipe)
    return recipes


def _stages(model: str, recipe: Settings) -> list[Settings]:
    staged = families()[model].staged
    if staged is None or not isinstance(recipe[staged], list):
        return [recipe]
    return [{**recipe, staged: value} for value in recipe[staged]]


def _trials(judge: Judge, model: str, recipe: Settings, runs: list[list[FoldRun]]) -> list[Trial]:
    by_stage = zip(_stages(model, recipe), zip(*runs, strict=True), strict=True)
    return [judge.trial(model, settings, stage) for settings, stage in by_stage]


def _best(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.standing)


def _promise(trials: list[Trial]) -> Standing:
    return _best(trials).standing


# A fixed amount of work is the point, so a network that could have gone on is no news.
warnings.filterwarnings("ignore", message="Stochastic Optimizer: Maximum iterations", module="sklearn")
