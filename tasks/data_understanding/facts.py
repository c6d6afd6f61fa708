"""Each column as one NumPy array, with the counts that guards and summaries share."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...selection.threads import threads_for
from ...tables import number_text

LARGEST_EXACT_INTEGER = 2**53
FEW_VALUES = 10  # a number with no more is a code or a flag
MOST_LEVELS = 200  # the rarer levels of a category are pooled


@dataclass(frozen=True, repr=False, eq=False)
class Facts:
    """`values` are floats with NaN for a number or date (seconds since 1970), else codes of `levels` with -1."""

    values: np.ndarray
    levels: pd.Index | None
    missing: int
    distinct: int
    low: float = np.nan
    median: float = np.nan
    high: float = np.nan

    @property
    def ordered(self) -> bool:
        return self.levels is None

    @property
    def filled(self) -> int:
        return len(self.values) - self.missing

    @property
    def mostly_distinct(self) -> bool:
        return 2 * self.distinct > self.filled

    @cached_property
    def blank(self) -> np.ndarray:
        return np.isnan(self.values) if self.ordered else self.values < 0

    @cached_property
    def whole(self) -> bool:
        """Whether these are whole numbers, small enough to be held exactly."""
        if not self.ordered or not max(-self.low, self.high) <= LARGEST_EXACT_INTEGER or self.low % 1:
            return False
        return bool(((self.values == np.floor(self.values)) | self.blank).all())

    def bits(self) -> np.ndarray:
        """One integer a row, equal where the values are equal."""
        if not self.ordered:
            return self.values.astype(np.uint64)
        # Adding 0 turns -0.0 into 0.0, and NaN has many bit patterns.
        return (np.where(self.blank, np.inf, self.values + 0.0) if self.missing else self.values + 0.0).view(np.uint64)

    def codes(self) -> np.ndarray:
        """One code a value, and -1 for a blank."""
        return pd.factorize(self.values)[0] if self.ordered else self.values.astype(np.intp)

    def as_categories(self) -> pd.Series:
        if self.levels is not None:
            codes, levels = self.values, self.levels
        else:
            codes, numbers = pd.factorize(self.values, sort=True)
            levels = pd.Index([number_text(number) for number in numbers.tolist()], dtype="str")
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), validate=False))

    def some_levels(self, most: int = 500) -> list[str]:
        """Levels from all over the column, for rules that look at spelling."""
        return [] if self.levels is None else list(self.levels[:: len(self.levels) // most + 1])


def facts_by_column(frame: pd.DataFrame) -> dict[str, Facts]:
    columns = {str(name): values for name, values in frame.items()}
    with ThreadPoolExecutor(threads_for(len(frame))) as pool:
        return dict(zip(columns, pool.map(facts_of, columns.values()), strict=True))


def facts_of(column: pd.Series) -> Facts:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _of_levels(column.cat.codes.to_numpy(), column.cat.categories)
    if column.dtype.kind not in "fiuM":
        codes, levels = column.factorize()
        return _of_levels(codes, pd.Index(levels))
    values = as_numbers(column)
    ranked = np.sort(values)
    filled = int(np.searchsorted(ranked, np.nan))
    if not filled:
        return Facts(values, None, len(values), 0)
    distinct = 1 + int(np.count_nonzero(ranked[1:filled] != ranked[: filled - 1]))
    median = ranked[(filled - 1) // 2] / 2 + ranked[filled // 2] / 2
    return Facts(values, None, len(values) - filled, distinct, *map(float, (ranked[0], median, ranked[filled - 1])))


def as_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        return (column.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return column.to_numpy(dtype=np.float64)


def as_moment(seconds: float) -> np.datetime64:
    return np.datetime64(round(seconds), "s")


def iso_text(moment: np.datetime64) -> str:
    return str(moment.astype("datetime64[s]")).removesuffix("T00:00:00")


def by_frequency(values: np.ndarray, most: int) -> np.ndarray:
    """Codes from 0 for the commonest value. All past the first `most` share one."""
    _, place, rows = np.unique(values, return_inverse=True, return_counts=True)
    return np.minimum(np.argsort(np.argsort(-rows, kind="stable")), most)[place]


def _of_levels(codes: np.ndarray, levels: pd.Index) -> Facts:
    rows = np.bincount(codes.astype(np.intp) + 1, minlength=1)
    return Facts(codes, levels, int(rows[0]), int(np.count_nonzero(rows[1:])))
