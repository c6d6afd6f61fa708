import time
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import business_understanding, data_understanding, deployment, up_to_the_decision
from crispflow.schemas.brief import Reading
from crispflow.schemas.brief_file import build_brief
from crispflow.schemas.monitoring import MonitorResult
from crispflow.store import Project, load_model
from crispflow.tasks.monitoring.inspection import inspect_source

COLUMNS = {"income": "<script>alert(1)</script>", "debt": "долг_" * 40, "housing": "住宅|*kind* $a$"}
LEVELS = {"Own": "<img src=x onerror=alert(1)>", "Rent": "`c` [d](http://e.invalid)", "Family": "</svg><b>&amp;"}
LABELS = {"bad": "<i>bad</i>", "good": 'good & "fine"'}


@pytest.fixture(scope="session")
def awkward_names():
    return [COLUMNS["income"], COLUMNS["housing"], *LEVELS.values(), *LABELS.values()]


@pytest.fixture(scope="session")
def reports(reported, loans, tmp_path_factory):
    """The report data of a real run of each kind, made when it is first asked for."""

    def costs(random):
        frame = loans(2000).assign(customer_id=[f"CU{place:05}" for place in range(2000)]).astype({"debt": object})
        frame.loc[3, "debt"], frame.loc[5, "income"] = "secret-cell", 987_654.0
        frame.loc[random.random(2000) < np.where(frame.status == "bad", 0.3, 0.1), "noise"] = np.nan
        prices = "evaluation.costs={false_positive=1, false_negative=5}"
        return reported(frame, "status", prices, 'modelling.models=["linear", "cart", "oner"]')

    def many(random):
        kind = random.integers(30, size=1500)
        inputs = {"a": kind + random.normal(0, 0.5, 1500), "b": kind % 3 + random.normal(0, 0.5, 1500)}
        frame = pd.DataFrame({**inputs, "kind": [f"product line {line}" for line in kind]})
        return reported(frame, "kind", 'modelling.models=["naive_bayes", "cart"]')

    def regression(random):
        area = random.lognormal(4.5, 0.4, 900).round()
        price = area * (3000 + random.normal(0, 600, 900))
        frame = pd.DataFrame({"sold": pd.date_range("2021-01-01", periods=900), "area": area, "price": price.round()})
        frame["valuation"] = price + random.normal(0, 120_000, 900)
        frame["agent_id"] = [f"AG{agent:05}" for agent in random.integers(100, size=900)]
        return reported(
            frame, "price", "modelling.models=linear", "evaluation.incumbent=valuation", "data.group=agent_id"
        )

    def no_go(random):
        frame = loans().assign(status=random.choice(["bad", "good"], 900))
        return reported(frame, "status", 'modelling.models=["linear", "cart"]')

    def wide(random):
        sick = random.integers(2, size=200)
        genes = random.normal(size=(200, 2000)).round(2)
        genes[:, :5] += 1.5 * sick[:, None]
        genes[:, 800:] = 1
        frame = pd.DataFrame(genes).add_prefix("gene_").assign(sick=sick)
        return reported(frame, "sick", "modelling.models=linear", "modelling.folds=2")

    def awkward(random):
        frame = loans().replace({"housing": LEVELS, "status": LABELS}).rename(columns=COLUMNS)
        return reported(frame, "status", 'modelling.models=["linear", "c45", "oner"]', "objective=<h1>Win</h1>")

    def weather(random):
        frame = pd.read_csv(str(files("crispflow.data") / "weather.csv"))
        return reported(frame, "play", 'modelling.models=["c45", "oner"]')

    def three(random):
        kind = random.integers(3, size=240)
        frame = pd.DataFrame(2 * kind[:, None] + random.normal(0, 1.5, (240, 4))).add_prefix("measurement_")
        names = np.array(["stays_with_the_company", "moves_to_a_competitor", "leaves_the_market_for_good"])
        return reported(frame.assign(fate=names[kind]), "fate", "modelling.models=linear")

    def built(random):
        busy = random.uniform(0.2, 1, 150) ** 3
        who = random.choice(150, 2500, p=busy / busy.sum())
        when = pd.Timestamp("2023") + pd.to_timedelta(random.integers(300, size=2500), "D")
        folder = tmp_path_factory.mktemp("shop")
        pd.DataFrame({"customer": who, "day": when, "pence": random.integers(900, size=2500)}).to_csv(
            folder / "o.csv", index=False
        )
        pd.DataFrame({"customer": range(150), "size": busy.round(1)}).to_csv(folder / "c.csv", index=False)
        orders = {"source": folder / "o.csv", "key": "customer", "time": "day", "windows": ["30d"], "delay": "2d"}
        values = {
            "name": "shop",
            "data": {},
            "tables": {
                "orders": {**orders, "derive": {"pounds": "pence / 100"}},
                "firms": {"source": folder / "c.csv", "key": "customer"},
            },
            "outcome": {"table": "orders", "measure": "none", "within": "30d"},
            "modelling": {"effort": "quick", "models": ["linear"]},
            "compute": {"workers": 1},
        }
        brief = build_brief(values)
        with unrecorded():
            run = up_to_the_decision(brief, business_understanding(brief), data_understanding(brief))
            return deployment(brief, run, Project.at(folder, "shop"), "fingerprint", time.monotonic())

    def reviewed(random):
        frame = loans().assign(sex=random.choice(["f", "m"], 900), cases=random.integers(1, 4, 900))
        settings = ("data.protected=sex", "evaluation.grades={A=0.1, B=1}", "data.weight=cases")
        return reported(frame, "status", "modelling.models=points", *settings)

    makers = {
        make.__name__: make for make in (costs, three, built, reviewed, many, regression, no_go, wide, awkward, weather)
    }
    return cache(lambda kind: makers[kind](np.random.default_rng(0)))


@pytest.fixture
def altered(reports):
    """The report data of the run with costs, with some fields of its result changed."""
    data = reports("costs")
    return lambda **fields: replace(data, result=data.result.model_copy(update=fields))


@pytest.fixture(scope="session")
def history(reports, loans, tmp_path_factory):
    """Three real checks: healthy, healthy without outcomes, and under a new version a batch in other units."""
    model = load_model(Path(reports("awkward").result.report).parent)
    batches = [loans(400, seed).replace({"housing": LEVELS, "status": LABELS}) for seed in (1, 2, 3)]
    batches[1], batches[2] = batches[1].drop(columns="status"), batches[2].assign(income=batches[2].income * 12)
    checks = []
    for number, batch in enumerate(batches, 1):
        path = tmp_path_factory.mktemp("batches") / f"month {number}.csv"
        batch.rename(columns=COLUMNS).to_csv(path, index=False)
        found = inspect_source(model, Reading(source=path))
        when = {"number": number, "version": 1 + number // 3, "time": f"2025-0{number}-01T07:00:00+00:00"}
        status = "alert" if found.alerts else "healthy"
        checks.append(MonitorResult(name="loans", batch=path.name, status=status, report="", **when, **vars(found)))
    return checks
