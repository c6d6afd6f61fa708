import numpy as np
import pandas as pd
import pytest
from prefect.artifacts import Artifact
from prefect.client.orchestration import get_client

from crispflow.flows import segment


@pytest.fixture
def shoppers(tmp_path):
    random, group = np.random.default_rng(0), np.repeat([0, 1, 2], [120, 80, 40])
    table = pd.DataFrame(
        {
            "card_id": [f"PRIVATE{row:04}" for row in range(240)],
            "spend": (np.array([100, 900, 500])[group] + random.normal(0, 20, 240)).round(2),
            "visits": (np.array([5, 10, 40])[group] + random.normal(0, 1, 240)).round(1),
            "left": np.where(group == 0, "yes", "no"),
        }
    )
    table.to_csv(tmp_path / "shoppers.csv", index=False)
    return table


def test_json_names_the_segments_and_the_files(cli, server, shoppers):
    ran = cli("segment", "shoppers.csv", "--target", "left", "--json")
    found = ran.json
    assert (ran.status, found["k"], found["method"]) == (0, 3, "kmeans")
    assert [(segment["segment"], segment["rows"]) for segment in found["segments"]] == [(1, 120), (2, 80), (3, 40)]
    assert "visits is high" in found["segments"][2]["description"]
    assert pd.read_csv(found["assignments"])["segment"].tolist() == [1] * 120 + [2] * 80 + [3] * 40
    assert found["report"].endswith("report.html")


def test_options_reach_the_method_and_the_terminal_shows_the_segments(cli, server, shoppers):
    found = cli("segment", "shoppers.csv", "--k", 2, "--distance", "cosine", "--seed", 7, "--json").json
    assert (found["k"], found["distance"], found["seed"]) == (2, "cosine", 7)
    out = cli("segment", "shoppers.csv", "--set", "data.drop=visits").out
    assert "spend is low" in out
    assert "Left out by the brief or a check of the data: visits." in out


@pytest.mark.parametrize(
    ("words", "cause"), [(["--k", 1], "from 2 to 50"), (["--distance", "far"], "far"), (["--target", "lft"], "'left'")]
)
def test_a_bad_request_exits_with_its_cause(cli, server, shoppers, words, cause):
    ran = cli("segment", "shoppers.csv", *words, "--json")
    assert ran.status == 2
    assert cause in ran.json["error"]


def test_the_server_gets_the_descriptions_and_no_rows(server, brief_of, shoppers, tmp_path):
    result = segment(brief_of("left", "name=shoppers-frame"), workspace=tmp_path, table=shoppers)
    artifact = str(Artifact.get("shoppers-frame-segments").data)
    with get_client(sync_client=True) as client:
        [run] = [run for run in client.read_flow_runs() if run.name == "shoppers-frame: segment"]
    assert result.segments[0].description in artifact
    assert "PRIVATE" not in artifact + str(run.parameters)
