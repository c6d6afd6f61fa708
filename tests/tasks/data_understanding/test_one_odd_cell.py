"""One blank, mistyped or wild cell changes neither the split, the task nor the positive class, unless it is named."""

import numpy as np
import pandas as pd
import pytest

TARGETS = {
    "flag": lambda level, rng: (level > 0.5).astype(int),
    "words": lambda level, rng: np.where(level > -0.4, "churned", "retained"),
    "even letters": lambda level, rng: np.where(level > np.median(level), "P", "Q"),
    "codes": lambda level, rng: np.digitize(level, np.quantile(level, [1 / 3, 2 / 3])),
    "ten codes": lambda level, rng: np.argsort(np.argsort(level)) % 10,
    "count": lambda level, rng: rng.poisson(0.7 * np.exp(level / 2)),
    "amount": lambda level, rng: (100 + 20 * level).round(2),
}
SPLITS = {
    "plain": lambda when, row: {},
    "unique key": lambda when, row: {"order_id": 7000 + row},
    "key": lambda when, row: {"patient_id": [f"P{each:03}" for each in row % 50]},
    "date": lambda when, row: {"opened": when.strftime("%Y-%m-%d")},
    "snapshots": lambda when, row: {"as_of": when.strftime("%Y-12-31")},
    "yyyymm": lambda when, row: {"month": when.year * 100 + when.month},
    "parts": lambda when, row: {"year": when.year, "month": when.month, "day": when.day},
}


def spoilt(cells, row, rng):
    text = cells[row]
    slips = [text + text[-1], text[1:] + text[0], text[:-1] + "x", text + ".5", cells[row - 1]]
    return rng.choice(["", *slips, "-1", "999999999", "1900-01-01"])


@pytest.mark.parametrize("seed", range(49))
def test_one_odd_cell_changes_nothing_in_silence(checked, tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(200, 400))
    x, when = rng.normal(size=rows), pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 1090, rows), "D")
    target, split = list(TARGETS.values())[seed % 7], list(SPLITS.values())[seed // 7 % 7]
    frame = pd.DataFrame({**split(when, np.arange(rows)), "y": target(x + rng.normal(size=rows), rng)}).astype(str)

    def kinds(cells):
        cells.assign(x=x.round(3)).to_csv(tmp_path / "table.csv", index=False)
        result = checked(tmp_path / "table.csv")
        lines = {cell.line for finding in result.findings for cell in finding.cells}
        return (result.time_column, result.group_column, result.target.task, result.target.positive), lines

    clean, _ = kinds(frame)
    for column in dict.fromkeys(["y", rng.choice(frame.columns[:-1] if frame.shape[1] > 1 else ["y"])]):
        row, odd = int(rng.integers(1, rows)), frame.copy()
        odd.loc[row, column] = spoilt(frame[column], row, rng)
        found, lines = kinds(odd)
        assert found == clean or row + 2 in lines, (column, odd.loc[row, column])
