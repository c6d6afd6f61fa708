"""Writing the answers to a version's questions into its brief, which keeps its comments and layout."""

import os
import shutil
from collections.abc import MutableMapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomlkit

from ..data import examples
from ..schemas.brief_file import Setting, build_brief, parse_setting
from ..schemas.errors import BadInput
from ..schemas.findings import Answer, Question
from ..schemas.results import RunResult
from ..store import Project
from ..store.files import move, unfinished, write_durably
from ..store.history import History
from ..store.manifest import MANIFEST

BOM = "\ufeff"


def in_words(choice: Answer) -> str:
    """Earlier versions stored only the settings."""
    return choice.words or "; ".join(choice.settings)


def check_editable(path: Path) -> None:
    if path.resolve() in {example.resolve() for example in examples().values()} or path.with_name(MANIFEST).exists():
        raise BadInput(f"{path} belongs to an example or a stored version, and is not changed. Answer in a copy of it.")


def answer_questions(path: Path, project: Project, result: RunResult, chosen: Sequence[int]) -> None:
    """`chosen` holds the place of each question's answer, from 0. Either all are written, or none."""
    check_editable(path)
    try:
        text = path.read_bytes().decode()
        answered = with_answers(text, result.questions, chosen, path.name)
        draft = unfinished(real := path.resolve())
        if not os.access(real, os.W_OK):
            raise PermissionError(0, "it is read-only")
        write_durably(draft, answered)
        shutil.copymode(real, draft)
        move(draft, real)
    except OSError as error:
        raise BadInput(f"Cannot write the answers into {path}: {error.strerror}. It has not changed.") from None
    History(project).note_review(result.version, answered=datetime.now(UTC))


def with_answers(text: str, questions: Sequence[Question], chosen: Sequence[int], origin: str) -> str:
    document = tomlkit.parse(text.removeprefix(BOM).replace("\r\n", "\n"))
    answers = [question.choices[place] for question, place in zip(questions, chosen, strict=True)]
    _refuse_contradictions(document.unwrap(), questions, answers, origin)
    for answer in answers:
        for keys, value in _settings(answer):
            _set(document, keys, value)
    for keys in (parse_setting(f"{key}=")[0] for answer in answers for key in answer.removes):
        _table_of(document, keys).pop(keys[-1], None)
    written = tomlkit.dumps(document)
    build_brief(tomlkit.parse(written).unwrap(), origin=f"{origin} is unchanged, since with these answers")
    return BOM * text.startswith(BOM) + (written.replace("\n", "\r\n") if "\r\n" in text else written)


def _refuse_contradictions(
    brief: dict[str, Any], questions: Sequence[Question], answers: Sequence[Answer], origin: str
) -> None:
    values: dict[tuple[str, ...], Any] = {}
    for number, (question, answer) in enumerate(zip(questions, answers, strict=True), 1):
        given = [other for other in question.choices if all(_holds(brief, *setting) for setting in _settings(other))]
        # Two lists could both name a column. A single value is just replaced.
        lists = [keys for other in given for keys, value in _settings(other) if isinstance(value, list)]
        if lists and answer not in given:
            raise BadInput(
                f"{origin} already has another answer to question {number}, in {'.'.join(lists[0])}. "
                "Take it out there, and answer again."
            )
        for keys, value in _settings(answer):
            if not isinstance(value, list) and values.setdefault(keys, value) != value:
                raise BadInput(f"Two of these answers give {'.'.join(keys)} different values. Choose others.")


def _settings(answer: Answer) -> list[Setting]:
    """A table of settings adds to the brief's own, so it is taken apart."""

    def flat(keys: tuple[str, ...], value: Any) -> list[Setting]:
        if isinstance(value, dict) and value:
            return [setting for key, inner in value.items() for setting in flat((*keys, key), inner)]
        return [(keys, value)]

    return [setting for text in answer.settings for setting in flat(*parse_setting(text))]


def _holds(brief: Any, keys: tuple[str, ...], value: Any) -> bool:
    for key in keys:
        brief = brief.get(key) if isinstance(brief, dict) else None
    if isinstance(value, list):
        return all(entry in (brief if isinstance(brief, list) else [brief]) for entry in value)
    return brief == value


def _set(document: Any, keys: tuple[str, ...], value: Any) -> None:
    """A list gains the new entries, since several answers may add to it."""
    table, key = _table_of(document, keys), keys[-1]
    if not isinstance(value, list) or key not in table:
        table[key] = value
    elif isinstance(table[key], list):
        table[key].extend([entry for entry in value if entry not in table[key]])
    else:  # one name, written without brackets
        table[key] = list(dict.fromkeys([table[key].unwrap(), *value]))


def _table_of(document: Any, keys: tuple[str, ...]) -> MutableMapping[str, Any]:
    for key in keys[:-1]:
        if key not in document:
            document[key] = {}
        document = document[key]
    return document
