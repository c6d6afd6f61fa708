"""explain."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from .options import Common, Repeated, Set, batch_request
from .output import figure, print_json, say, show_table

if TYPE_CHECKING:
    from ..tasks.scoring.case import CaseScores


def explain(
    data: str | None = None,
    /,
    *,
    row: int | None = None,
    id: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    change: Repeated | None = None,
    model: str | None = None,
    as_of: str | None = None,
    set: Set | None = None,
    common: Common = Common(),
) -> None:
    """Give one case's answer with every input's effect, and ask what a change would do.

    Parameters
    ----------
    data
        A file, a glob or a database URL.
    row
        The case's row, from 1.
    id
        The case's key, in place of its row.
    change
        COLUMN=VALUE, such as Amount=1000. Repeat it for more.
    model
        Another version than the champion: a number, or latest.
    as_of
        The date to answer as of, in place of the row's own.
    set
        How to read an unusual batch or a related table, as for score.
    """
    from ..schemas.errors import BadInput

    wanted = row if id is None else id
    if wanted is None or None not in (row, id):
        raise BadInput("Name one case, with either --row N or --id KEY.")
    if not all("=" in text for text in change or ()):
        raise BadInput("--change needs COLUMN=VALUE, such as Amount=1000.")
    stored, reading = batch_request(common.project(), model, data, set or [], as_of)
    from ..tasks.scoring.case import explain_case

    changes = {column: value for column, _, value in (text.partition("=") for text in change or ())}
    case = explain_case(stored, reading, wanted, changes)
    if common.json:
        return print_json(case)
    _show(f"Row {case.row}, by version {case.version}", case)
    if case.changed:
        _show(f"\nWith {', '.join(change or ())}", case.changed)
    return say(
        "\nAn effect sets the case against that input's usual values. It describes the model, not a cause.", "dim"
    )


def _show(title: str, answer: "CaseScores") -> None:
    from ..report.figures import short

    prediction = figure(answer.prediction) if isinstance(answer.prediction, float) else answer.prediction
    details = [f"{label} {chance:.1%}" for label, chance in answer.probabilities.items()]
    extras = answer.model_dump(include={"points", "grade", "low", "high"}, exclude_none=True)
    details += [f"{name} {figure(value)}" for name, value in extras.items()]
    say(f"{title}: {prediction}" + f" ({', '.join(details)})" * bool(details), "bold")
    if answer.warnings:
        say(f"Warning: {answer.warnings}", "yellow")
    rows = ((effect.input, short(effect.value), effect.words) for effect in answer.effects)
    show_table(("input", "value", "effect"), rows)
