"""Units that can be converted into each other. Any other word after a number is a unit too, but only equals itself."""

import math
from functools import lru_cache

CLOCK, LAP = "h:mm", "m:ss"  # written with colons, and read as hours and as minutes
MULTIPLES = {"k thousand": 1e3, "lakh lac": 1e5, "m mn mio million": 1e6, "crore": 1e7, "b bn billion": 1e9}
MYRIADS = {"千": 1e3, "천": 1e3, "万": 1e4, "萬": 1e4, "만": 1e4, "億": 1e8, "亿": 1e8, "억": 1e8}  # may start a unit
DEBIT, CREDIT = "Dr", "Cr"  # each is the other with a minus sign
TIME = {
    "ms": 1e-3,
    "s sec second": 1,
    f"m min minute {LAP}": 60,
    f"h hr hour {CLOCK}": 3600,
    "d day": 86_400,
    "w wk week": 604_800,
    "mo mon mth month": 2_629_800,
    "y yr year": 31_557_600,
}
LENGTH = {
    "mm": 1e-3,
    "cm": 0.01,
    'in inch inche "': 0.0254,
    "ft foot feet '": 0.3048,
    "yd yard": 0.9144,
    "m metre meter": 1,
    "km kilometre kilometer": 1000,
    "mi mile": 1609.344,
}
OTHERS = (
    {"m mo month": 1, "y yr year": 12},
    {"mg": 1e-3, "g gm gram": 1, "oz": 28.349523125, "lb": 453.59237, "kg kilo kilogram": 1000, "t tonne": 1e6},
    {"ml cc cm3": 1, "cl": 10, "l ltr litre liter": 1000, "m3": 1e6},
    {"b byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"w watt": 1, "ps": 735.49875, "hp bhp": 745.699872, "kw": 1000},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6},
    {"ft2 sqft": 0.09290304, "sqyd sqyard": 0.83612736, "m2 sqm sqmeter sqmetre": 1, "acre": 4046.8564224, "ha": 1e4},
    {"dr": 1, "cr": -1},
    {"km/h kmh kph kmph": 1, "mph": 1.609344, "m/s": 3.6},
)
KINDS = [
    {word: size for words, size in kind.items() for word in words.split()}
    for kind in (MULTIPLES, LENGTH, TIME, *OTHERS)
]
MULTIPLE_SIZES, TIME_SIZES = KINDS[0], KINDS[2]
KNOWN = frozenset(word for kind in KINDS for word in kind)


def unit_key(unit: str) -> str:
    """Equal for `Sq. Ft` and `sqft`, and for `year` and `years`."""
    key = unit.lower().replace(".", "").replace(" ", "")
    return key if key in KNOWN or len(key) < 3 else key.removesuffix("s")


def split_myriads(unit: str) -> tuple[float, str]:
    """万円 is 10,000 and 円."""
    rest = unit.lstrip("".join(MYRIADS))
    return math.prod(MYRIADS[sign] for sign in unit.removesuffix(rest)), rest


@lru_cache(maxsize=1024)
def factor(written: str, wanted: str) -> float | None:
    """What a number in one unit is multiplied by to be in another. The pair settles what `m` stands for."""
    written, wanted = unit_key(written), unit_key(wanted)
    if written in ("", wanted):
        return 1.0
    (size, base), (wanted_size, wanted_base) = split_myriads(written), split_myriads(wanted)
    if base == wanted_base:
        return size / wanted_size
    if not wanted:
        return MULTIPLE_SIZES.get(written)
    # Beside years, m is months; the later kinds are the narrower ones.
    return next((kind[written] / kind[wanted] for kind in reversed(KINDS) if written in kind and wanted in kind), None)
