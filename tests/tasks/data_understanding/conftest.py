from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import Brief
from crispflow.tables import read_table
from crispflow.tasks.data_understanding import check_table, understand

EXAMPLES = Path(__file__).parents[3] / "data"


def _through(step):
    def run(source, target="y", modelling=None, evaluation=None, **data):
        frame = source if isinstance(source, pd.DataFrame) else None
        data = {"source": "made-up" if frame is not None else source, "target": target, **data}
        brief = Brief.model_validate({"data": data, "modelling": modelling or {}, "evaluation": evaluation or {}})
        return step(read_table(brief.data, frame), brief)

    return run


@pytest.fixture
def understood():
    """`understand` on a DataFrame or a file. Other keywords are settings of the brief's data section."""
    return _through(understand)


@pytest.fixture
def checked():
    return _through(check_table)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def loans():
    """Makes a table with two modest inputs, one useless input, and a target `y` that is about 30% bad."""

    def make(rows=600, seed=0):
        rng = np.random.default_rng(seed)
        income, debt = rng.normal(size=(2, rows))
        bad = debt - income + 1.5 * rng.normal(size=rows) > 1.1
        region = rng.choice(["north", "south", "east"], rows)
        return pd.DataFrame({"income": income, "debt": debt, "region": region, "y": np.where(bad, "bad", "good")})

    return make


@pytest.fixture
def credit():
    return EXAMPLES / "credit.csv"


@pytest.fixture
def iris():
    return pd.read_csv(EXAMPLES / "iris.csv").rename(columns={"Species": "y"})


@pytest.fixture
def flagged():
    """The columns of a result's findings with one code."""
    return lambda result, code: [finding.column for finding in result.findings if finding.code == code]


@pytest.fixture
def said():
    """The messages of a result's findings with one code."""
    return lambda result, code: " ".join(finding.message for finding in result.findings if finding.code == code)


@pytest.fixture
def roles():
    return lambda result: {column.name: column.role for column in getattr(result, "contract", result).columns}
