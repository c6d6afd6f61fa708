"""answer."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .options import Common
from .output import print_json, say

if TYPE_CHECKING:
    from ..schemas.findings import Question


def answer(brief: Path, /, *numbers: int, common: Common = Common()) -> None:
    """Answer the latest version's open questions, and write the answers into the brief.

    Parameters
    ----------
    brief
        The brief (.toml) that was run.
    numbers
        The number of an answer for each question, in order. Without them, each question is asked.
    """
    from ..schemas.brief_file import load_brief
    from ..schemas.errors import BadInput
    from ..store import Project
    from ..store.status import latest_result
    from ..tasks.answers import answer_questions, check_editable, in_words

    if brief.suffix.lower() != ".toml":
        raise BadInput(f"Answers go into a brief, and {brief} is none. `crispflow init` writes one for a table.")
    check_editable(brief)
    project = Project.find(common.workspace, common.name or load_brief(brief).project)
    if (result := latest_result(project)) is None or not (questions := result.questions):
        return print_json({"answered": []}) if common.json else say(f"{project.name} has no open question.")
    if numbers and len(numbers) != len(questions):
        for place, question in enumerate(questions, 1):
            _show(place, question)
        raise BadInput(f"Give one number for each question: {len(questions)}, not {len(numbers)}.")
    numbers = numbers or tuple(_ask(place, question) for place, question in enumerate(questions, 1))
    for place, (question, number) in enumerate(zip(questions, numbers, strict=True), 1):
        if not 1 <= number <= len(question.choices):
            _show(place, question)
            raise BadInput(f"Question {place} has no answer {number}. Give 1 to {len(question.choices)}.")
    answer_questions(brief, project, result, [number - 1 for number in numbers])
    chosen = [(question, question.choices[number - 1]) for question, number in zip(questions, numbers, strict=True)]
    if common.json:
        answered = [{"code": asked.code, "column": asked.column, **choice.model_dump()} for asked, choice in chosen]
        return print_json({"version": result.version, "answered": answered})
    for question, choice in chosen:
        say(f"{question.column or question.code}: {in_words(choice)}")
    return say(f"Written into {brief}. Train again with: crispflow run {brief}", "bold")


def _show(place: int, question: "Question") -> None:
    from .training import question_lines

    say(f"\nQuestion {place}. {question.message}", "yellow", stderr=True)
    for line in question_lines(question):
        say(f"  {line}", stderr=True)


def _ask(place: int, question: "Question") -> int:
    from ..schemas.errors import BadInput

    _show(place, question)
    allowed = [str(number) for number in range(1, len(question.choices) + 1)]
    while True:
        print(f"Your answer ({', '.join(allowed)}): ", end="", file=sys.stderr, flush=True)
        if not (typed := sys.stdin.readline()):
            raise BadInput("No answer was given, and the brief is unchanged. Give the numbers after the brief's name.")
        if typed.strip() in allowed:
            return int(typed)
