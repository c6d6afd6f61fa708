"""Numbers with more to them: 120 bhp, 19M, 7h 10m, 10:51, <1.5 and 10,000+."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from ..blocks import among, matches, pc, to_numpy
from .enough import LEAST_HABIT_ROWS
from .notation import TwoWays
from .numbers import CURRENCY, normalised, read_numbers
from .units import (
    CLOCK,
    CREDIT,
    DEBIT,
    KNOWN,
    LAP,
    MULTIPLE_SIZES,
    MYRIADS,
    TIME_SIZES,
    factor,
    split_myriads,
    unit_key,
)

BEFORE = r"[<>]=?|[≤≥]|(?i:under|over|below|above|less than|more than|up to) "
AFTER = r" ?\+| (?i:or more|or less|and over|and above|and up)"
FIGURE = rf"[-+(]?(?:{CURRENCY})? ?-?(?:\d(?:[\d.,' ]*\d)?|[.,]\d+)\)?(?: ?%)?"
LETTER = r"A-Za-z\x{a2}-\x{1fff}\x{3041}-\x{d7a3}"  # of every script, with °; \pL takes long to compile
UNIT = rf"""['"]|[{LETTER}/$€][{LETTER}/.]*(?: [{LETTER}.]+)??(?:[23]|100 ?km)?"""
SINGLE = (
    rf"^(?P<before>{BEFORE})? ?(?P<figure>{FIGURE})(?P<plus>\+?)(?P<gap> ?)(?P<unit>{UNIT})??"
    rf"(?: \p{{Sc}})?(?P<after>{AFTER})?$"
)
TERM = re.compile(r"""([-+]?\d+(?:\.\d+)?) ?([a-z]+|['"])\.?,? ?(?:and )?""")
TIME = re.compile(
    r"([-+]?)(\d+)(?:[:h]([0-5]\d)(?::([0-5]\d))?(\.\d+)?|(?= ?[ap]\.?m))(?: ?([ap])\.?m\.?| ?(?:z|h|hrs|uhr))?"
)
SEVERAL = r"(?i)^(?:p\d*d?t?)?[-+]?\d.{0,50}$"
ISO_SPAN = re.compile(r"p(?:(\d+d)|(\d+d)?t(.+))")
MYRIAD_TERM = re.compile(rf"(\d[\d,]*(?:\.\d+)?) ?([{''.join(MYRIADS)}]*) ?")
ORDINALS = ("st", "nd", "rd", "th")
TWO_PARTS = "x:xx"  # hours and minutes, unless the column shows them to be minutes and seconds
MOST_UNITS = 6  # the commonest in a column, which are tried as its unit and named in findings
CRORE_RATIO = 1e4


@dataclass(frozen=True, repr=False, eq=False)
class Quantities:
    """Each spelling of a column, taken apart."""

    figures: TwoWays
    units: list[str]  # as they are written; the first is "", for a bare number
    places: np.ndarray  # each spelling's place in `units`
    limits: np.ndarray  # marks those such as <5 and 10+
    spaced: np.ndarray  # marks those with a space before the unit
    money: bool

    def in_unit(self, unit: str, limits: bool) -> TwoWays:
        """NaN for a unit that cannot be converted, and for a limit unless those are wanted."""
        two_parts = LAP if unit == LAP else CLOCK
        factors = [factor(two_parts if written == TWO_PARTS else written, unit) for written in self.units]
        scale = np.array([size or np.nan for size in factors])[self.places]
        scale[(scale < 0) & (self.figures.settled(None) < 0)] = np.nan  # -5 CR could be either
        scale[self.limits & (not limits)] = np.nan
        return TwoWays(*(_scaled(side, scale) for side in (self.figures.first, self.figures.second)))

    @property
    def has_lakhs(self) -> bool:
        return any(MULTIPLE_SIZES.get(unit_key(unit)) in (1e5, 1e7) for unit in self.units)

    def with_crores(self) -> "Quantities":
        """With Cr taken for crores, and not for a credit."""
        return replace(self, units=["crore" if unit_key(unit) == "cr" else unit for unit in self.units])

    def rows_by_unit(self, counts: np.ndarray) -> Counter[str]:
        """How many rows each unit has, under its commonest spelling. Bare numbers are left out."""
        rows = np.bincount(self.places, counts * self.figures.readable, len(self.units))
        spellings, tally = dict[str, str](), Counter[str]()
        for place in np.argsort(-rows, kind="stable"):
            if place and rows[place]:
                tally[spellings.setdefault(unit_key(self.units[place]), self.units[place])] += int(rows[place])
        return tally


def _scaled(figures: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.where(scale == 1, figures, np.round(figures * scale, 6))


def split_quantities(values: pa.Array, numbers: TwoWays, any_letter: bool = False) -> Quantities:
    """`numbers` are the values that could be read as they stand. `any_letter` is for a unit already settled."""
    first, second = numbers.first.copy(), numbers.second.copy()
    places, limits, spaced = np.zeros(len(values), np.int32), np.zeros(len(values), bool), np.zeros(len(values), bool)
    others = np.flatnonzero(~numbers.readable)
    texts = normalised(values.take(others))
    found = pc.extract_regex(texts, SINGLE)
    before, figure, plus, gap, unit, after = (part.fill_null("") for part in found.flatten())
    figures, encoded = read_numbers(figure), unit.dictionary_encode()
    units = {"": 0}
    written = encoded.dictionary.to_pylist()
    places[others] = np.array([units.setdefault(name, len(units)) for name in written], int)[to_numpy(encoded.indices)]
    spaced[others] = among(gap, " ")
    limits[others] = ~(among(before, [""]) & among(plus, [""]) & among(after, [""]))
    # 12A is a seat or a code, unless the column also has 12 A or 1.5A. So is 0012 AB, whose zeros a number would lose.
    shown = written if any_letter else unit.filter(spaced[others] | matches(figure, r"[.,]")).unique().to_pylist()
    known = among(unit, (name for name in written if _is_unit(name) or (len(name) == 1 and name in shown)))
    fits = figures.readable & known & (~matches(figure, r"^0\d+$") | among(unit, filter(_is_time, written)))
    first[others], second[others] = (np.where(fits, side, np.nan) for side in (figures.first, figures.second))
    money = bool(matches(texts, r"\p{Sc}").any())
    several = ~fits & matches(texts, SEVERAL) | matches(unit, r"(?i)^[ap]\.?m\.?$")
    for place, text in zip(others[several], texts.filter(several).to_pylist(), strict=True):
        first[place], name = _several(text.lower()) or _myriads(text) or (np.nan, "")
        second[place], places[place], spaced[place] = first[place], units.setdefault(name, len(units)), True
    return Quantities(
        TwoWays(first, second), list(units), places, limits & ~np.isnan(np.fmax(first, second)), spaced, money
    )


def _is_unit(written: str) -> bool:
    key = unit_key(written)
    if len(written) == 1 and written.isupper():
        return written in "KMBLVW"
    is_word = len(key) > 1 and key not in ORDINALS and key[-1] not in "23" and set(key) != {"x"}  # 207xx is masked
    return is_word or key in KNOWN or key in ("", "x") or not key.isascii()


def _is_time(written: str) -> bool:
    return unit_key(written) in TIME_SIZES and written.islower()


def _several(text: str) -> tuple[float, str] | None:
    """A time with colons, or terms in ever smaller units, with the unit that the sum is in."""
    if iso := ISO_SPAN.fullmatch(text):
        text = "".join(filter(None, iso.groups()))
    terms, at = list[tuple[float, str]](), 0
    while not (time := TIME.fullmatch(text, at)) and (term := TERM.match(text, at)):
        terms.append((float(term[1]), term[2]))
        at = term.end()
    if time:
        terms.append(_time(*time.groups()))
    if not terms or (not time and at < len(text)):
        return None
    if len(terms) == 1:
        return terms[0] if time or iso else None
    names = [CLOCK if name == TWO_PARTS else name for _, name in terms]
    if any((factor(larger, smaller) or 0) <= 1 for larger, smaller in pairwise(names)):
        return None
    if time:  # as Python and databases write a span, where each part has its own sign
        return sum(
            size * (factor(name, "days") or np.nan) for (size, _), name in zip(terms, names, strict=True)
        ), "days"
    unit = names[-1] if names[-1] != "m" else {12: "months", 1000: "m"}.get(int(factor(names[-2], "m") or 0), "min")
    total = round(sum(abs(size) * (factor(name, unit) or np.nan) for size, name in terms), 6)
    return -total if text.startswith("-") else total, unit


def _myriads(text: str) -> tuple[float, str] | None:
    """Terms such as 1億2074万円, as a number of the last unit."""
    terms, at = list[tuple[float, str]](), 0
    while term := MYRIAD_TERM.match(text, at):
        terms.append((float(term[1].replace(",", "")), term[2]))
        at = term.end()
    sizes, unit = [split_myriads(signs)[0] for _, signs in terms], text[at:]
    if len(terms) < 2 or (unit and not unit.isalpha()) or any(larger <= smaller for larger, smaller in pairwise(sizes)):
        return None
    return sum(figure * size for (figure, _), size in zip(terms, sizes, strict=True)) / sizes[-1], terms[-1][1] + unit


def _time(
    sign: str, first: str, second: str | None, third: str | None, fraction: str | None, half: str | None
) -> tuple[float, str]:
    last = float((third or second or "0") + (fraction or ""))
    lead = int(first) if not half else int(first) % 12 + 12 * (half == "p") if int(first) <= 12 else np.nan
    value = lead + (int(second or 0) + last / 60 if third else last) / 60
    return -value if sign == "-" else value, CLOCK if third or half else LAP if fraction else TWO_PARTS


def _is_ledger(quantities: Quantities, keys: list[str]) -> bool:
    """Whether the units are the two sides of an account. In 4 dr and 3 cr they count doors and a course's credits."""
    figures = quantities.figures.settled(None)
    are_amounts = quantities.money or (figures % 1 > 0).any() or (figures >= 100).any()
    return set(keys) <= {"dr", "cr"} and bool(are_amounts)


def likely_unit(quantities: Quantities, counts: np.ndarray) -> str | None:
    """The unit that reads the most rows: "" for multiples such as 19M, and None where no unit is in use."""
    tally = quantities.rows_by_unit(counts)
    bare = int(counts.sum(where=(quantities.places == 0) & quantities.figures.readable))
    spaced = 2 * counts.sum(where=quantities.spaced & (quantities.places > 0)) > tally.total()
    keys = list(map(unit_key, tally))
    if not tally or keys == ["b"]:
        return None
    if _is_ledger(quantities, keys):
        figures, marked = np.abs(quantities.figures.settled(None)), quantities.places > 0
        if bare and np.nanmedian(figures[~marked]) > CRORE_RATIO * np.nanmax(figures[marked]):
            return None  # 1.2 Cr beside 9,500,000 may well be crores
        return CREDIT if keys == ["dr"] and bare else CREDIT if keys == ["cr"] and not bare else DEBIT
    if bare and not any(split_myriads(key)[1] for key in keys):  # 8500 beside 1.2万
        return ""
    if tally.total() < bare and (tally.total() < LEAST_HABIT_ROWS or not (spaced or keys[0] in KNOWN)):
        return None
    names = [name for name, _ in tally.most_common(MOST_UNITS)]
    if TWO_PARTS in tally:
        leads = quantities.figures.first[quantities.places == quantities.units.index(TWO_PARTS)]
        laps = LAP in tally or (CLOCK in tally and 25 <= np.fmax.reduce(leads) < 60)  # 59:10 beside 1:02:03
        return LAP if laps else "days" if names[0] == "days" else CLOCK
    # Alone, m and mn are metres or minutes, a spaced K is kelvin, and a spaced M is molar or months.
    # Among multiples, or in money, they are multiples.
    alone = len(tally) == 1 and (names[0] in ("m", "mn") or (names[0] in ("K", "M") and spaced and not bare))
    multiple = keys[0] in MULTIPLE_SIZES and (not alone or quantities.money)
    choices = ["", *names] if multiple else names
    return max(choices, key=lambda unit: sum(rows for name, rows in tally.items() if factor(name, unit)))
