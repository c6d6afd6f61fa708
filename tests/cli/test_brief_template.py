import tomllib

import numpy as np
import pandas as pd
import pytest

from crispflow.cli.brief_template import commented_brief
from crispflow.schemas import Brief
from crispflow.tables import read_table
from crispflow.tasks.data_understanding import check_table

ROWS = 400
AWKWARD = 'say "hi"\n[modelling] # é\\'


@pytest.fixture
def source(tmp_path):
    rng = np.random.default_rng(0)
    bad = rng.random(ROWS) < 0.3
    frame = {
        "n": np.arange(ROWS),
        "customer_id": np.arange(ROWS) % 80,
        "day": pd.date_range("2022-01-01", periods=ROWS),
        "income": rng.normal(size=ROWS),
        "a.b": rng.choice(["x", "y", "z"], ROWS),
        "zip": rng.choice([10115, 20095, 80331], ROWS),
        "owner": rng.choice(["yes", "no"], ROWS),
        AWKWARD: 1,
        "written_off": bad.astype(int),
        "status": np.where(bad, "bad", "good"),
    }
    pd.DataFrame(frame).to_csv(tmp_path / "loans.csv", index=False)
    return str(tmp_path / "loans.csv")


def check(brief):
    return check_table(read_table(brief.data), brief)


def written(brief):
    text = commented_brief(brief, check(brief), read_table(brief.data).frame.columns)
    return text, Brief.model_validate(tomllib.loads(text))


def test_what_check_found_is_written_in_with_its_reasons(source):
    text, brief = written(Brief.model_validate({"data": {"source": source, "target": "STATUS"}}))
    data = brief.data
    assert (data.source, data.target, data.positive, data.task) == (source, "status", "bad", "classification")
    assert (data.time, data.group, data.id) == ("day", "customer_id", ("n",))
    assert (len(data.drop), data.drop[1]) == (2, "written_off")
    assert '"written_off", # gives the target away' in text
    types = {name: rules.type for name, rules in data.columns.items()}
    assert types == {"income": "number", "a.b": "category", "zip": "category", "owner": "boolean"}


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "status"},
        {},
        {"target": "income", "time": False, "group": False},
        {"target": "status", "keep": ["written_off", "n"], "id": ["customer_id"], "drop": ["owner"]},
        {"target": "status", "rename": {"income": "pay"}, "columns": {"Pay": {"min": -9}}},
    ],
)
def test_the_written_brief_gives_the_same_roles(source, settings):
    brief = Brief.model_validate({"data": {"source": source, **settings}})
    before, after = check(brief), check(written(brief)[1])
    assert [(column.name, column.role) for column in after.columns] == [
        (column.name, column.role) for column in before.columns
    ]
    assert (after.target, after.time_column, after.group_column) == (
        before.target,
        before.time_column,
        before.group_column,
    )


def test_the_users_own_settings_survive(source):
    own = {
        "name": "risk",
        "objective": AWKWARD,
        "preparation": {"reduce": ["tree", "pca"], "max_inputs": 9},
        "modelling": {"effort": "quick", "params": {"forest": {"n_estimators": 500}}},
        "evaluation": {"costs": {"bad": {"good": 5}, "good": {"bad": 1}}, "criteria": ["recall >= 0.6"]},
        "schedule": {"train": "0 1 * * *", "timezone": "Europe/London"},
    }
    data = {"source": source, "target": "status", "decimal": ".", "columns": {"income": {"min": -9}}}
    brief = Brief.model_validate({**own, "data": data})
    again = written(brief)[1]
    assert again.model_dump(exclude={"data"}) == brief.model_dump(exclude={"data"})
    assert (again.data.decimal, again.data.columns["income"].min) == (".", -9)


def test_a_password_is_never_written(source):
    found = check(Brief.model_validate({"data": {"source": source}}))
    text = commented_brief(Brief.model_validate({"data": {"source": "postgresql://ann:s3cret@db/loans"}}), found, ())
    assert "s3cret" not in text
    assert "postgresql://ann:***@db/loans" in text
