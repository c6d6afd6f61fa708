"""Telling keys, row numbers and postcodes from measurements."""

import re
from collections import Counter

from ...schemas.contract import Column
from .facts import Facts

FEWEST_KEY_VALUES = 50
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


def is_key(column: Column, facts: Facts) -> bool:
    """Whether the values stand for customers, orders or the like, once each or many times."""
    if facts.distinct < FEWEST_KEY_VALUES or named_as_postcode(column.name):
        return False
    if column.rules.type == "id" or named_as_key(column.name):
        return can_be_code(column, facts)
    return _are_serial_codes(facts.some_levels())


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
