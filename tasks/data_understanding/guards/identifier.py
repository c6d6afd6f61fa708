"""Row numbers, names and keys."""

from collections.abc import Iterator

from ....schemas.contract import Column
from ....schemas.findings import Code
from ..facts import Facts
from ..keys import can_be_code, is_key, named_as_key
from ..study import Study
from .guard import Exclusion, table_guard

NEARLY_ALL_SHARE = 0.9
FEWEST_ROWS = 10  # in fewer, values differ by chance
FEWEST_EXPECTED_REPEATS = 10
REPEATS_ALLOWED_SHARE = 0.1  # of those expected
FEWEST_SERIAL_DIGITS = 9


@table_guard(Code.IDENTIFIER, order=40)
def identifier_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        if is_key(column, facts):
            yield Exclusion(column.name, f"is a key with {facts.distinct:,} values", role="id")
        elif column.type in ("id", "text") or _names_each_row(column, facts):
            reason = f"names or numbers the rows, with {facts.distinct:,} different values"
            yield Exclusion(column.name, reason, role="id")


def _names_each_row(column: Column, facts: Facts) -> bool:
    if facts.distinct < NEARLY_ALL_SHARE * facts.filled or not can_be_code(column, facts):
        return False
    if column.unnamed or named_as_key(column.name):
        return True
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
