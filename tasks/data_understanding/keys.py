"""Telling keys, row numbers and postcodes from measurements."""

import re
from collections import Counter

import numpy as np

from ...schemas.contract import Column
from .facts import Facts

MANY_VALUES = 50  # from here on, a hint in the name or the spelling is enough
LARGEST_GROUP_SHARE = 0.20
UNIQUE_SHARE = 0.98  # of the rows, so that a slip or two does not make a key repeat
DENSE, LONG_SERIAL = 5, 10**8
SERIAL_SHARE = 0.9  # of the levels, spelt to one pattern

PEOPLE = "customer|cust|client|patient|user|subject|member|employee|student|participant|respondent|household|person"
THINGS = (
    "account|acct|order|invoice|policy|loan|claim|case|contract|ticket|transaction|txn|application|session|visit|"
    "product|item|store|shop|device|machine|serial|record|row|card|phone|emp|company|vendor|supplier|passenger|"
    "booking|reference|sample|movie|player"
)
KEY_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|key|identifier)|id .*|(.* )?({PEOPLE}|{THINGS}) ?(id|no|nr|nbr|num|number|code|ref)"
    rf"|({PEOPLE})( ?name)?|sku|e ?mail( address)?|row|rownames?|unnamed 0"
)
PLACES = "hospital|clinic|ward|school|branch|site|centre|center|plant|farm|firm|team|agent|doctor|teacher|driver|animal"
KINDS = (
    "region|area|zone|district|neighbou?rhood|city|town|county|state|province|country|territory|market|type|kind|class|"
    "category|cat|segment|group|status|level|grade|tier|band|channel|source|sector|industry|department|dept|occupation|"
    "job|role|education|purpose|reason|plan|method|brand|make|colou?r|currency|language|period|year|month|week|day|hour|age"
)
PLAIN_KEY_NAME = re.compile(rf"(.* )?(id|uuid|guid|identifier)|id .*|(.* )?({PEOPLE}|{THINGS}|{PLACES}) ?(id|key)")
ENTITY_NAME = re.compile(
    rf"(.* )?({PEOPLE}|{PLACES}|store|shop|machine|device)( ?(name|no|nr|nbr|num|number|code|ref))?"
)
KIND_NAME = re.compile(rf"(.* )?({KINDS})( ?(id|key|code|name|no|number))?|id ({KINDS})")
POSITION_NAME = re.compile(r"row( ?(id|no|num|number|names?))?|index|unnamed 0")
POSTCODE_NAME = re.compile(r"(.* )?(zip|zip ?code|post ?code|postal|postal ?code|pin ?code|plz)( 5)?")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
HEX_KEY = re.compile(r"\{?[0-9a-f-]{16,}\}?", re.IGNORECASE)
YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def name_words(name: str) -> str:
    """`customerID`, `Customer.Id` and `customer_id` all give `customer id`."""
    return " ".join(WORD.findall(name)).casefold()


def can_be_code(column: Column, facts: Facts) -> bool:
    return facts.whole if column.type == "number" else column.type in ("category", "text", "id")


def named_as_key(name: str) -> bool:
    return bool(KEY_NAME.fullmatch(name_words(name)))


def named_as_postcode(name: str) -> bool:
    return bool(POSTCODE_NAME.fullmatch(name_words(name)))


def named_as_entity(name: str) -> bool:
    return bool(ENTITY_NAME.fullmatch(name_words(name)))


def named_as_kind(name: str) -> bool:
    """Such as `region` or `status_id`: a fixed list, which new rows will share."""
    return bool(KIND_NAME.fullmatch(name_words(name))) or named_as_postcode(name)


def is_position(column: Column) -> bool:
    """Whether it numbers the rows of this file, so that another export would number them afresh."""
    return column.unnamed or bool(POSITION_NAME.fullmatch(name_words(column.name)))


def is_lopsided(codes: np.ndarray) -> bool:
    return bool(np.bincount(codes[codes >= 0]).max() > LARGEST_GROUP_SHARE * len(codes))


def has_digits(facts: Facts) -> bool:
    levels = facts.some_levels()
    return sum(any(map(str.isdigit, level)) for level in levels) >= SERIAL_SHARE * len(levels)


def is_key(column: Column, facts: Facts) -> bool:
    """Whether the values stand for customers, orders or the like, once each or many times."""
    if not facts.filled or column.is_summary or named_as_postcode(column.name):
        return False
    if facts.distinct < MANY_VALUES:
        # A short list may be an ordinary category, so its name must leave no doubt.
        is_named = column.rules.type == "id" or PLAIN_KEY_NAME.fullmatch(name_words(column.name))
        is_named = is_named or (named_as_key(column.name) and named_as_entity(column.name) and has_digits(facts))
        is_plain = is_named and not named_as_kind(column.name) and can_be_code(column, facts)
        return bool(is_plain and not is_lopsided(facts.codes()))
    if column.rules.type == "id" or named_as_key(column.name):
        return can_be_code(column, facts)
    return _are_serial_codes(facts.some_levels())


def tells_rows_apart(column: Column, facts: Facts) -> bool:
    """Whether values that hardly repeat are names or serial numbers, whatever the column is called."""
    if facts.distinct < UNIQUE_SHARE * len(facts.values) or not can_be_code(column, facts):
        return False
    if not facts.ordered:
        return True
    # Numbers from 1 up may be ranks, or this file's own count. Measurements that lay so close would have repeated.
    is_own = facts.low > 1 or bool(re.fullmatch(f"{PEOPLE}|{THINGS}", name_words(column.name)))
    return is_own and (facts.high - facts.low < DENSE * facts.distinct or facts.low >= LONG_SERIAL)


def _are_serial_codes(levels: list[str]) -> bool:
    enough = SERIAL_SHARE * len(levels)
    if not levels or sum(bool(YEAR.search(level)) and len(level) <= len("FY2024-W01") for level in levels) >= enough:
        return False  # periods, such as 2024-Q1
    if sum(bool(HEX_KEY.fullmatch(level)) for level in levels) >= enough:
        return True
    patterns = [re.sub(r"\d", "9", level) for level in levels]
    pattern, count = Counter(patterns).most_common(1)[0]
    if count >= enough and re.fullmatch(r"[^\W\d]+[-/# ]?9{3,}|9{5,}", pattern):
        return True  # one prefix and a padded number, as in C001
    shape, count = Counter(re.sub(r"[^\W\d_]", "A", pattern) for pattern in patterns).most_common(1)[0]
    return count >= enough and "A" in shape and "9999" in shape and " " not in shape
