"""Row numbers, names and keys, and the ranks that look like them."""

import re
from collections.abc import Iterator

import numpy as np

from ....schemas.contract import Column
from ....schemas.findings import Code
from ..development import Development
from ..facts import Facts
from ..keys import can_be_code, is_key, name_words, named_as_key
from ..ranks import order_of
from ..study import Study
from .guard import Exclusion, Verdicts, development_guard, table_guard

NEARLY_ALL_SHARE = 0.9
FEWEST_ROWS = 10  # in fewer, values differ by chance
FEWEST_EXPECTED_REPEATS = 10
REPEATS_ALLOWED_SHARE = 0.1  # of those expected
FEWEST_SERIAL_DIGITS = 9
RANK_NAME = re.compile(r"\b(rank|ranking|percentile)\b|rank$")
IN_ORDER_SHARE = 0.9  # of the steps from one row to the next
IN_STEP = 0.99
RANK_STANDARD_ERRORS = 3.5


@table_guard(Code.IDENTIFIER, order=40)
def identifier_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        if is_key(column, facts):
            yield Exclusion(column.name, f"is a key with {facts.distinct:,} values", role="id")
        elif column.type in ("id", "text") or _names_each_row(column, facts):
            reason = f"names or numbers the rows, with {facts.distinct:,} different values"
            yield Exclusion(column.name, reason, role="id")


@development_guard(Code.IDENTIFIER, order=0)
def ranks(development: Development) -> Verdicts:
    """Take back the numbers from 1 that were shuffled row numbers by their looks, but put the target in order."""
    study, sample = development.study, development.sample
    for name, code in list(study.excluded.items()):
        if sample is None or code != Code.IDENTIFIER or study.columns[name].role != "id" or not _may_rank(study, name):
            continue
        values = study.facts[name].values[sample.rows]
        dates = [study.facts[date] for date, column in study.columns.items() if column.type == "date"]
        if any(order_of(values, date.values[sample.rows]) >= IN_STEP for date in dates):
            continue  # a counter, in a file that was sorted by something else
        surprise = order_of(values, sample.y, scaled=False) ** 2 * len(values) - max(0, sample.classes - 2) * 2
        if surprise > RANK_STANDARD_ERRORS**2:
            study.give_role(name, "input")
            del study.excluded[name]
            study.findings[:] = [found for found in study.findings if (found.column, found.code) != (name, code)]
    yield from ()


def _may_rank(study: Study, name: str) -> bool:
    column, facts = study.columns[name], study.facts[name]
    if column.type != "number" or column.unnamed or named_as_key(name):
        return False
    rising = float(np.mean(np.diff(facts.values[~facts.blank]) > 0))
    return 0 <= facts.low <= (1 - NEARLY_ALL_SHARE) * facts.high and max(rising, 1 - rising) < IN_ORDER_SHARE


def _names_each_row(column: Column, facts: Facts) -> bool:
    if facts.distinct < NEARLY_ALL_SHARE * facts.filled or not can_be_code(column, facts):
        return False
    if column.unnamed or named_as_key(column.name):
        return True
    if facts.ordered and RANK_NAME.search(name_words(column.name)):
        return False  # a league table is sorted by its ranks, so nothing else tells them from row numbers
    return facts.filled >= FEWEST_ROWS and (not facts.ordered or _is_counter(facts) or _is_long_serial(facts))


def _is_counter(facts: Facts) -> bool:
    """Whether whole numbers lie so close that measurements would have repeated, and these do not."""
    span, repeats = facts.high - facts.low + 1, facts.filled - facts.distinct
    expected = facts.filled**2 / (2 * span)
    return span == facts.distinct or (
        expected >= FEWEST_EXPECTED_REPEATS and repeats <= REPEATS_ALLOWED_SHARE * expected
    )


def _is_long_serial(facts: Facts) -> bool:
    """Telephone and account numbers all have one length. Amounts that large do not."""
    return facts.low > 0 and len(str(int(facts.low))) == len(str(int(facts.high))) >= FEWEST_SERIAL_DIGITS
