"""Finding the guards, running them in order, and acting on what they say."""

import pkgutil
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ....schemas.building import Distance
from ....schemas.findings import Code
from ..development import Development
from ..study import Study
from .guard import CannotCheck, Doubt, Exclusion, Guard, Query, Remark

FEWEST_ALIKE = 5
Said = TypeVar("Said", Exclusion, Doubt)


def run_table_guards(study: Study) -> None:
    _run("table", study, study)


def run_development_guards(development: Development) -> None:
    _run("development", development, development.study)


@cache
def _all_guards() -> list[Guard[Any]]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    members = [member for name in names for member in vars(import_module(f".{name}", __package__)).values()]
    return sorted((member for member in members if isinstance(member, Guard)), key=lambda guard: guard.order)


def _run(sees: str, seen: Study | Development, study: Study) -> None:
    doubts: dict[str, Doubt] = {}
    failures: dict[str, None] = {}
    for guard in (guard for guard in _all_guards() if guard.sees == sees):
        try:
            verdicts = list(guard.check(seen))
        except Exception as error:
            # Another library's text might quote a cell, so only the kind of its error is passed on.
            cause = str(error) if isinstance(error, CannotCheck) else f"it failed with {type(error).__name__}"
            failures[f"A check for '{guard.code}' could not run, since {cause}."] = None
            continue
        told = _told(study, guard.code)
        for verdict in verdicts:
            if verdict.column and study.columns[verdict.column].is_summary:
                continue  # building drops the useless ones, with one finding for all
            if isinstance(verdict, Remark):
                study.note(guard.code, verdict.severity, verdict.column, verdict.message, verdict.cells)
            elif isinstance(verdict, Doubt):
                doubt = _under_the_date(study, verdict)
                if doubt.is_left_out and doubt.column not in study.named.known | told:
                    _exclude(study, Code.LEAK, Exclusion(doubt.column, doubt.evidence, "warning"))
                    parts = [name for name in doubt.together if name not in study.named.known]
                    answers = [study.naming("known", doubt.column), study.naming("drop", *parts)]
                    message = f"{doubt.column} {doubt.evidence}. It was left out. Is it known before the outcome?"
                    study.ask(Code.SUSPICIOUS, doubt.column, message, answers)
                doubts.setdefault(doubt.column, doubt)
            elif isinstance(verdict, Query):
                study.ask(guard.code, verdict.column, verdict.message, verdict.answers)
            elif (exclusion := _under_the_date(study, verdict) if sees != "table" else verdict).column not in told:
                told.add(exclusion.column)
                _exclude(study, guard.code, exclusion)
    for name in doubts.keys() & _told(study, Code.LEAK):
        del doubts[name]
    if _is_simply_easy(study, doubts):
        message = f"{len(doubts)} of its measurements each all but decide the target, so the table is taken to be easy."
        study.note(Code.SUSPICIOUS, "warning", None, f"{message} Check that they are known before the outcome.")
        doubts.clear()
    for doubt in doubts.values():
        _ask_if_known(study, doubt, [name for name in doubt.together or [doubt.column] if name in doubts])
    if failures:
        _ask_for_a_check_by_hand(study, list(failures))


def _is_simply_easy(study: Study, doubts: dict[str, Doubt]) -> bool:
    """Leaks stand out from a table's other inputs. Where every input is a measurement in doubt, none stands out."""
    inputs = study.inputs()
    return len(inputs) >= FEWEST_ALIKE and all(
        column.name in doubts and column.type == "number" and facts.distinct > 2 for column, facts in inputs
    )


def _told(study: Study, code: Code) -> set[str | None]:
    return {finding.column for finding in study.findings if finding.code == code}


def _source_of(study: Study, name: str) -> str:
    built = study.columns[name].built
    return built.date if isinstance(built, Distance) else name


def _under_the_date(study: Study, verdict: Said) -> Said:
    """What is said of a date's distance from the time is said of the date, which is what a brief can name."""
    built = study.columns[verdict.column].built
    if isinstance(built, Distance):
        verdict = replace(verdict, column=built.date, evidence=f"(as days from {built.time}) {verdict.evidence}")
    if isinstance(verdict, Doubt):
        verdict = replace(verdict, together=tuple(_source_of(study, name) for name in verdict.together))
    return verdict


def _exclude(study: Study, code: Code, exclusion: Exclusion) -> None:
    name = exclusion.column
    if name in study.named.keep:
        action = "It stays an input, because data.keep names it."
        if study.columns[name].type in ("text", "id"):
            study.give_type(name, "category")
    else:
        action = "It is not used as an input." if exclusion.role == "id" else "It was left out."
        if exclusion.severity != "info":
            action += " If it is known before the outcome is, name it in data.keep."
        distances = [other for other in study.columns if _source_of(study, other) == name] if code == Code.LEAK else []
        for other in {name, *distances}:
            study.give_role(other, exclusion.role)
            study.excluded[other] = code
        if exclusion.is_text and study.columns[name].type != "text":
            study.give_type(name, "text")
    study.note(code, exclusion.severity, name, f"{name} {exclusion.evidence}. {action}")


def _ask_if_known(study: Study, doubt: Doubt, together: list[str]) -> None:
    name, evidence = doubt.column, f"{doubt.column} {doubt.evidence}."
    if name in study.named.known:
        study.note(Code.SUSPICIOUS, "info", name, f"{evidence} The brief says that it is known before the outcome.")
        return
    study.note(Code.SUSPICIOUS, "warning", name, f"{evidence} It may have been recorded after the outcome.")
    unanswered = [other for other in together if other not in study.named.known]
    answers = [study.naming("known", *unanswered), study.naming("drop", *unanswered)]
    study.ask(Code.SUSPICIOUS, name, f"{evidence} Is it known before the outcome?", answers)


def _ask_for_a_check_by_hand(study: Study, failures: list[str]) -> None:
    for failure in failures:
        study.note(Code.NOT_CHECKED, "warning", None, f"{failure} Do not count it as passed.")
    if study.target and (unchecked := [name for name in study.having("input") if name not in study.named.known]):
        message = f"{failures[0]} Is every input sound, and known before the outcome?"
        study.ask(Code.NOT_CHECKED, None, message, [study.naming("known", *unchecked)])
