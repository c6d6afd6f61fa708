"""The names of the months, from Babel. A language takes time to load, so it is loaded only when a word needs it."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cache

USUAL_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl")  # no name is two months among them


def month_of(word: str, language: str | None) -> int | None:
    """The month's number, in the column's own language or else in a usual one."""
    languages = USUAL_LANGUAGES if language is None else (language, *USUAL_LANGUAGES)
    key = _key(word)
    return next((month for each in languages if (month := _months(each).get(key))), None)


def language_of(words: Collection[str]) -> str | None:
    """The language in which most of the words are months, if the usual ones do not read them as well.

    None too where two languages fit and disagree: listopad is November in Polish, and October in Croatian.
    """
    usual = sum(month_of(word, None) is not None for word in words)
    if usual == len(words):
        return None
    keys = list(map(_key, words))
    readings = {tuple(map(_months(language).get, keys)): language for language in _official_languages()}
    known = {reading: len(keys) - reading.count(None) for reading in readings}
    best = [reading for reading, count in known.items() if count == max(known.values())]
    return readings[best[0]] if len(best) == 1 and known[best[0]] > max(usual, len(keys) / 2) else None


def _key(word: str) -> str:
    """Without case and accents. Upper case first, which makes the Turkish i with and without a dot one letter."""
    letters = unicodedata.normalize("NFKD", word.upper().lower().rstrip("."))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _months(language: str) -> dict[str, int]:
    from babel.dates import get_month_names

    names = [
        (name, month)
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    ]
    shortened = defaultdict(set)
    for name, month in names:
        bare = name.encode("ascii", "ignore").decode()  # as spreadsheets write Mrz for März
        for spelling in (name[:3], name[:4], bare):
            shortened[_key(spelling)].add(month)
    certain = {spelling: months.pop() for spelling, months in shortened.items() if len(months) == 1}
    return certain | {_key(name): month for name, month in names}


@cache
def _official_languages() -> list[str]:
    from babel.core import get_global
    from babel.localedata import exists

    spoken = (pair for languages in get_global("territory_languages").values() for pair in languages.items())
    official = {name for name, facts in spoken if facts["official_status"] in ("official", "de_facto_official")}
    return sorted(filter(exists, official))
