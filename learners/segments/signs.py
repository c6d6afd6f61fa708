"""Signs that rows fall into groups: a valley in a number's distribution, or columns that go together."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

VALLEY_BINS = 48
VALLEY_WIDTHS = (2, 4, 8)  # in bins
VALLEY_DEPTH = 0.6  # a valley holds at most this share of the lower peak's rows
VALLEY_Z = 3.5  # and is this many standard errors below it
PILE_HEIGHT = 1.5  # times the rows of the values on either side; a lower pile cannot make a valley that deep
PILE_ROWS = 5
BANDS = 6  # of a number, when it is cross-tabulated
MIN_BAND = 0.02  # of the rows
MIN_BAND_ROWS = 8
SIGNIFICANCE = 0.001
MAX_PARTNERS = 200  # columns that each column is compared with


def has_valley(values: np.ndarray, searches: int = 1) -> bool:
    """Whether a stretch of values is clearly emptier than one to its left and one to its right.

    The more `searches` are made, the clearer it must be, or one of them would succeed by chance.
    """
    if not len(values):
        return False
    needed = np.sqrt(VALLEY_Z**2 + 2 * np.log(searches))
    running = np.append(0, np.histogram(values - values.min(), VALLEY_BINS)[0].cumsum())
    for width in VALLEY_WIDTHS:
        rows = running[width:] - running[:-width]
        peak = np.minimum(np.maximum.accumulate(rows), np.maximum.accumulate(rows[::-1])[::-1])
        # Anscombe's root of a count has a standard error of a half, whatever its size.
        z = (np.sqrt(peak + 3 / 8) - np.sqrt(rows + 3 / 8)) * np.sqrt(2)
        if ((z >= needed) & (rows <= VALLEY_DEPTH * peak)).any():
            return True
    return False


def find_piles(values: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows on a pile, and those of them without which it would be level with the values beside it.

    A pile is one value that far more rows share than its neighbours: a cap, a zero, a default or a round number.
    It looks like a second peak, but comes of how the column was recorded.
    """
    _, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
    beside = np.maximum(np.append(0, rows[:-1]), np.append(rows[1:], 0))
    piled = ((rows >= PILE_ROWS) & (rows > PILE_HEIGHT * beside))[codes]
    # Taking out the whole of a pile would leave a hole, which is a valley too.
    return piled, piled & (random.random(len(values)) > (beside / rows)[codes])


def has_two_peaks(values: np.ndarray, searches: int, random: np.random.Generator) -> bool:
    """Whether a column's values have a valley that neither rounding nor a pile explains."""
    values = values[~np.isnan(values)]
    return bool(len(values)) and has_valley(unround(values, random)[~find_piles(values, random)[1]], searches)


def unround(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Spread each value over its step, so that the gaps between whole numbers are no valleys."""
    steps = np.diff(np.unique(values))
    return values + random.uniform(-0.5, 0.5, len(values)) * (np.median(steps) if len(steps) else 0)


def related(columns: list[np.ndarray], is_number: list[bool]) -> np.ndarray:
    """For each column, whether it goes with one other column, or a little with many. Gaps are NaN."""
    marks = [_bands(values, number) for values, number in zip(columns, is_number, strict=True)]
    partners = np.unique(np.linspace(0, len(marks) - 1, MAX_PARTNERS).round().astype(int))
    others = np.hstack([marks[partner] for partner in partners], dtype=np.float32)
    widths = np.array([marks[partner].shape[1] for partner in partners])
    tests = [_cross_tabulate(bands, others, widths, partners != column) for column, bands in enumerate(marks)]
    # Partners that go together repeat each other's chance findings, which widens the spread of a sum over them.
    overlap = sum(max(tests[partner].pearson - tests[partner].freedom, 0) for partner in partners) / len(others)
    spread = 1 + overlap / max((widths - 1).sum(), 1)
    # Thin cells inflate Pearson's figure far out in the tail, and the likelihood ratio on average.
    with_many = [chdtrc(test.freedom / spread, min(test.ratio, test.pearson) / spread) for test in tests]
    return np.minimum([test.with_one for test in tests], with_many) < SIGNIFICANCE / len(marks)


class _Test(NamedTuple):
    """One column against its partners."""

    with_one: float  # the chance of so strong a tie to any one of them
    freedom: int  # this and the two chi-squared figures are sums over them
    ratio: float
    pearson: float


def _cross_tabulate(bands: np.ndarray, others: np.ndarray, widths: np.ndarray, usable: np.ndarray) -> _Test:
    freedom = (bands.shape[1] - 1) * (widths - 1)
    usable = usable & (freedom > 0)
    if not usable.any():
        return _Test(1, 1, 0, 0)
    starts = widths.cumsum() - widths
    seen = (bands.T.astype(np.float32) @ others).astype(np.float64)
    totals = np.add.reduceat(seen, starts, axis=1)
    shares = totals / np.maximum(totals.sum(axis=0), 1)
    expected = np.maximum(shares.repeat(widths, axis=1) * seen.sum(axis=0), 1e-12)
    ratio = 2 * np.add.reduceat(xlogy(seen, seen / expected).sum(axis=0), starts)[usable].clip(0)
    pearson = np.add.reduceat(((seen - expected) ** 2 / expected).sum(axis=0), starts)[usable]
    with_one = chdtrc(freedom[usable], ratio).min() * usable.sum()
    return _Test(with_one, freedom[usable].sum(), ratio.sum(), pearson.sum() * (1 - 1 / len(bands)))


def _bands(values: np.ndarray, is_number: bool) -> np.ndarray:
    """Rows x bands, true where the row is in the band. A thin band joins the next; a gap is in none."""
    known = ~np.isnan(values)
    codes = values[known]
    if is_number and len(codes):
        codes = np.digitize(codes, np.linspace(codes.min(), codes.max(), BANDS + 1)[1:-1])
    counts = np.bincount(codes.astype(np.intp), minlength=1)
    enough = max(MIN_BAND * len(codes), MIN_BAND_ROWS)
    band_of, band, held, remaining = [], 0, 0, len(codes)
    for count in counts:
        if held >= enough and remaining >= enough:
            band, held = band + 1, 0
        band_of.append(band)
        held, remaining = held + count, remaining - count
    marks = np.zeros((len(values), band + 1), bool)
    marks[known, np.array(band_of)[codes.astype(np.intp)]] = True
    return marks
