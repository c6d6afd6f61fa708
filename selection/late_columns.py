"""Columns that began to be filled in only after the development rows. No fold has tested what they are worth."""

from .dataset import Dataset

COMPARED_ROWS = 20_000
LATE_SHARE = 0.1  # of how often a column says anything in the holdout


def is_late(development: Dataset, holdout: Dataset, name: str, seed: int) -> bool:
    """Whether a column was blank or constant in the development rows, or all but so, and is not in the holdout."""
    known, held = (rows.sample(COMPARED_ROWS, seed).column(name) for rows in (development, holdout))
    usual = known.mode()[:1]
    filled, varied = zip(*((cells.notna(), cells.notna() & ~cells.isin(usual)) for cells in (known, held)), strict=True)
    is_rarer = any(before.mean() < LATE_SHARE * after.mean() for before, after in (filled, varied))
    return is_rarer or known.nunique(dropna=False) == 1
