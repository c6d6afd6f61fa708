"""Finding the guards, running them in order, and acting on what they say."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ....schemas.findings import Code
from ..development import Development
from ..study import Study
from .guard import CannotCheck, Exclusion, Guard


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
    for guard in (guard for guard in _all_guards() if guard.sees == sees):
        try:
            verdicts = list(guard.check(seen))
        except Exception as error:
            # Another library's text might quote a cell, so only the kind of its error is passed on.
            cause = str(error) if isinstance(error, CannotCheck) else f"it failed with {type(error).__name__}"
            message = f"A check for '{guard.code}' could not run, since {cause}. Do not count it as passed."
            if all(finding.message != message for finding in study.findings):
                study.note(Code.NOT_CHECKED, "warning", None, message)
            continue
        told = {finding.column for finding in study.findings if finding.code == guard.code}
        for verdict in verdicts:
            if not isinstance(verdict, Exclusion):
                study.note(guard.code, verdict.severity, verdict.column, verdict.message)
            elif verdict.column not in told:
                _exclude(study, guard.code, verdict)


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
        study.give_role(name, exclusion.role)
        study.excluded[name] = code
        if exclusion.is_text and study.columns[name].type != "text":
            study.give_type(name, "text")
    study.note(code, exclusion.severity, name, f"{name} {exclusion.reason}. {action}")
