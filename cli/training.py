"""run and check."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .options import NO_GO, BriefOptions, Common, show_progress
from .output import figure, print_json, say, show_findings, show_table

if TYPE_CHECKING:
    from ..schemas.findings import Question
    from ..schemas.results import Candidate, RunResult

COLUMNS_SHOWN = 200
DECISION_STYLES = {"go": "bold green", "review": "bold yellow", "no-go": "bold red"}


def run(
    source: str = "credit",
    /,
    *,
    note: str | None = None,
    options: BriefOptions = BriefOptions(),
    common: Common = Common(),
) -> int:
    """Take a table through the six phases, to a decision and a report.

    Parameters
    ----------
    source
        A table, a brief (.toml), or an example: credit (the default), retail, sales, iris, weather, buys_computer.
    note
        What was tried, kept beside the version and shown by models.
    """
    common.start_prefect()
    brief = options.brief(source, common.name)
    from ..schemas.progress import FIRST_PHASE, progress

    progress.info(FIRST_PHASE)  # it has begun with the brief, and the libraries take seconds to load
    from ..flows import crisp_dm
    from ..tasks.business_understanding.goals import fix_goals

    fix_goals(brief)  # a bad brief need not wait for the server
    result = crisp_dm(brief, workspace=common.workspace, note=note)
    print_json(result) if common.json else _show_result(result)
    return 0 if result.decision == "go" else NO_GO


def check(source: str, /, *, options: BriefOptions = BriefOptions(), common: Common = Common()) -> None:
    """Read, type and check a table, without modelling it.

    Parameters
    ----------
    source
        A table, a brief (.toml), or an example.
    """
    brief = options.brief(source, common.name)
    from ..tasks.preflight import check_brief

    show_progress()
    found = check_brief(brief)
    if common.json:
        return print_json(found)
    say(f"{found.rows:,} rows, {len(found.columns):,} columns\n", "bold")
    numbers = ("missing", "distinct", "min", "max", "mean")
    rows = (
        [column.name, column.type, column.role, *(figure(getattr(column, key)) for key in numbers)]
        for column in found.columns[:COLUMNS_SHOWN]
    )
    show_table(("column", "type", "role", *numbers), rows, numbers)
    if len(found.columns) > COLUMNS_SHOWN:
        say(f"and {len(found.columns) - COLUMNS_SHOWN:,} more columns; --json lists them all", "dim")
    if found.target is not None:
        positive = f"; the positive class is '{found.target.positive}'" if found.target.positive else ""
        say(f"\nTarget: {found.target.name} ({found.target.task}){positive}.")
    show_findings(found.findings)
    return show_questions(found.questions)


def _standing(candidate: "Candidate", chosen: str) -> str:
    if candidate.model == chosen:
        return "chosen"
    return "failed" if candidate.error else "" if candidate.eligible else "not eligible"


def _show_result(result: "RunResult") -> None:
    from ..report import format_figure, metric_title

    show_findings(result.findings)
    say(f"\nMissing values: {result.preparation.missing_reason}")
    say(f"\nScorecard: {metric_title(result.metric)}, cross-validated", "bold")
    numbers = ("training", "validation", "stability", "score")
    rows = (
        [
            candidate.model,
            *("" if (value := getattr(candidate, key)) is None else f"{value:.4f}" for key in numbers),
            _standing(candidate, result.chosen),
        ]
        for candidate in result.candidates
    )
    show_table(("model", *numbers, ""), rows, numbers)
    say(f"\n{result.choice.summary}")
    for name in [result.metric, *(["cost"] if result.money and result.metric != "cost" else [])]:
        found = result.holdout[name]
        value, low, high = (format_figure(name, number) for number in (found.value, found.low, found.high))
        baseline = format_figure(name, result.baseline[name])
        say(f"Holdout {metric_title(name)}: {value} (95% interval {low} to {high}); baseline {baseline}.")
    for rule in result.rivals if len(result.rivals) > 1 else ():
        say(f"  Plain rule: {metric_title(rule.metric)} {format_figure(rule.metric, rule.value)} from {rule.name}.")
    if result.life and result.decision != "no-go":
        say(f"Retrain it by {result.life.retrain_by}. {result.life.form}".strip())
    if result.positive is not None and result.threshold is None:
        say(f"The positive class is '{result.positive}'. {result.threshold_reason}")
    elif result.positive is not None:
        say(f"The positive class is '{result.positive}', flagged from a probability of {result.threshold:.3g}.")
    if result.audit and (read := [name for name in result.audit.unasked if name in result.inputs]):
        say(
            f"It reads {', '.join(read)}: see the report's fairness audit. data.protected leaves a column out.",
            "yellow",
        )
    say(f"\nDecision: {result.decision.upper()}", DECISION_STYLES[result.decision])
    for reason in result.reasons:
        say(f"  - {reason}")
    for caution in result.cautions:
        say(f"  Caution: {caution}", "yellow")
    show_questions(result.questions, "with `crispflow answer BRIEF`, in the brief or with --set")
    fate = "is the champion" if result.promoted else "is stored, not promoted"
    say(f"Version {result.version} {fate}. {result.promotion.reason}")
    say(f"Report: {result.report}")


def show_questions(questions: "Sequence[Question]", how: str = "in the brief or with --set") -> None:
    if questions:
        say(f"\nQuestions. There is no go until each is answered, {how}.", "bold yellow")
    for question in questions:
        say(f"  {question.code}: {question.message}", "yellow")
        for line in question_lines(question):
            say(f"    {line}")


def question_lines(question: "Question") -> Iterator[str]:
    """What follows its message: the figures, and each answer with its number."""
    if question.with_it is not None and question.without_it is not None:
        yield f"Validation is {question.with_it:.3f}, and {question.without_it:.3f} with no questioned column."
    for number, choice in enumerate(question.choices, 1):
        first, *rest = filter(None, [choice.words, *choice.settings, *(f"and no {key}" for key in choice.removes)])
        yield from (f"{number}. {first}", *(f"     {line}" for line in rest))
