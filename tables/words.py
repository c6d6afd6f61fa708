"""The words that cells use for missing, for a total and for yes and no, and when two spellings are one label."""

import re
import unicodedata
from collections.abc import Collection

SPREADSHEET_ERRORS = {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!"}
MISSING_MARKS = frozenset({"-", "--", "---", "."})
MISSING_IN_TEXT = frozenset(
    {"", "?", "na", "n/a", "n.a", "nan", "null", "(null)", "<na>", "\\n", *MISSING_MARKS, *SPREADSHEET_ERRORS}
)
# Among words, these are answers in their own right.
ANSWERS = {"none", "nil", "nat", "missing", "unknown", "not available", "k.a", ".."}
MISSING_IN_NUMBERS = MISSING_IN_TEXT | ANSWERS | {"0000-00-00", "0000-00-00 00:00:00"}
NO_ANSWER = re.compile(r"refus|do(n'?t| not) know|^dk\b|no (answer|response)|not (appli|asked|stated)|inappli|missing")
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|average|mean) ?:?")

YES = frozenset({"yes", "y", "true", "t", "ja", "j", "wahr", "oui", "vrai", "si", "sí", "sì", "sim", "verdadero"})
NO = frozenset({"no", "n", "false", "f", "nein", "nee", "falsch", "non", "faux", "não", "nao", "falso"})
TRUTH = dict.fromkeys([*YES, "1", "1.0"], True) | dict.fromkeys([*NO, "0", "0.0"], False)
LETTER_PAIRS = ({"y", "n"}, {"t", "f"}, {"j", "n"})

TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----")


def fold(text: str) -> str:
    """What is left of a label without its case, spacing, typography and final full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(TYPOGRAPHY)
    text = " ".join(text.split()).casefold()
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def are_yes_and_no(words: Collection[str]) -> bool:
    """Whether folded labels are the two answers. Letters that make no pair, such as N and T, are codes."""
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    paired = any(letters <= pair for pair in LETTER_PAIRS) or letters == {"y", "n", "t", "f"}
    return paired and {TRUTH.get(word) for word in words} == {True, False} and any(map(str.isalpha, words))
