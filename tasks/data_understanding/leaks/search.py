"""The leak guards, in their order."""

from dataclasses import replace

from ....schemas.findings import Code, answer
from ..development import Development, LeakGuard
from ..table import TypedTable
from ..verdicts import Doubt, Verdict, Verdicts, apply, ask, note
from . import blanks, dates, deciding, restated, strong, words

FEWEST_ALIKE = 5

# A column that one stage leaves out is not shown to the next.
STAGES: tuple[tuple[LeakGuard, ...], ...] = (
    (restated.recoded_targets, restated.filled_for_one_class, restated.rescaled_targets),
    (restated.parts_of_the_target,),
    (
        dates.dates_that_the_outcome_moves,
        dates.dates_from_the_future,
        deciding.conditions_of_one_class,
        deciding.conditions_of_several_classes,
        deciding.comparisons_that_decide,
        deciding.conditions_of_a_range,
        words.words_that_decide,
        strong.nearly_enough_alone,
        strong.partial_copies,
        strong.dominant_inputs,
        blanks.telling_blanks,
    ),
)


def look_for_leaks(development: Development, *more: LeakGuard) -> TypedTable:
    table, sample = development.table, development.sample
    if sample is None:
        return apply(table, _not_checked(table, "too few development rows have a second outcome"))
    for stage in (*STAGES, more):
        verdicts: list[Verdict] = []
        for guard in stage:
            try:
                verdicts += guard(replace(development, table=table), sample)
            except Exception as error:
                # Another library's text might quote a cell, so only the kind of its error is passed on.
                verdicts += _not_checked(table, f"it failed with {type(error).__name__}")
        table = apply(table, _unless_easy(table, verdicts))
    return table


def _unless_easy(table: TypedTable, verdicts: list[Verdict]) -> list[Verdict]:
    """Leaks stand out from a table's other inputs. Where every input is a measurement in doubt, none stands out."""
    inputs, doubted = table.inputs(), {each.column for each in verdicts if isinstance(each, Doubt)}
    are_alike = all(
        column.name in doubted and column.type == "number" and facts.distinct > 2 for column, facts in inputs
    )
    if len(inputs) < FEWEST_ALIKE or not are_alike:
        return verdicts
    message = (
        f"{len(inputs)} of its measurements each all but decide the target, so the table is taken to be easy. "
        "Check that they are known before the outcome."
    )
    return [
        note(Code.SUSPICIOUS, "warning", None, message),
        *(each for each in verdicts if not isinstance(each, Doubt)),
    ]


def _not_checked(table: TypedTable, cause: str) -> Verdicts:
    failure = f"A check for 'leak' could not run, since {cause}."
    yield note(Code.NOT_CHECKED, "warning", None, f"{failure} Do not count it as passed.")
    if unchecked := [name for name in table.having("input") if name not in table.named.known]:
        yes = answer("Yes: I have checked them myself", table.setting("known", *unchecked))
        yield ask(Code.NOT_CHECKED, None, f"{failure} Is every input sound, and known before the outcome?", yes)
