import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from crispflow.report.segments import segments_html, segments_markdown
from crispflow.schemas.brief import Brief
from crispflow.schemas.errors import BadInput
from crispflow.store import Project
from crispflow.tables import read_table
from crispflow.tables.building import build_table
from crispflow.tasks.request import requested_brief
from crispflow.tasks.segmentation import check_request, choose_columns, describe_segments, find_segments, store_segments
from crispflow.tasks.segmentation.portraits import portray

TRUTH = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [150, 100, 50]))


def customers():
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "customer_id": [f"00{row + 1000}" for row in range(300)],
            "joined": pd.date_range("2020", periods=300),
            "income": np.array([20_000, 50_000, 90_000])[TRUTH] + random.uniform(0, 5000, 300).round(),
            "plan": np.array(["basic", "family", "gold"])[TRUTH],
            "shoe": random.normal(40, 2, 300).round(1),
            "left": np.where(TRUTH == 2, "yes", "no"),
        }
    )


@pytest.fixture
def segmented(tmp_path):
    def run(table, k=None, distance=None, **data):
        table.to_csv(tmp_path / "people.csv", index=False)
        brief = Brief.model_validate({"data": {"source": tmp_path / "people.csv", **data}})
        columns = choose_columns(read_table(brief.data), brief)
        segmenter = find_segments(columns, k, distance)
        result = describe_segments(brief.project, columns, segmenter)
        return store_segments(Project.at(tmp_path / "runs", brief.project), result, columns, segmenter)

    return run


def test_segments_are_described_in_the_tables_own_units(segmented):
    result = segmented(customers(), target="left")
    assert (result.k, result.method, [segment.rows for segment in result.segments]) == (3, "kmedoids", [150, 100, 50])
    for segment, word, thousands, plan in zip(
        result.segments, ["low", "middling", "high"], "259", ["basic", "family", "gold"], strict=True
    ):
        assert re.search(rf"income is {word} \(mostly {thousands}0,\d+ to {thousands}4,\d+\)", segment.description)
        assert f"plan is {plan} (100%)" in segment.description


def test_a_target_is_described_but_neither_used_nor_a_cause_to_lose_rows_or_columns(segmented):
    table = customers()
    table.loc[:9, "left"] = None
    result = segmented(table, target="left")
    assert (result.rows, result.inputs) == (300, ("income", "plan"))
    assert [segment.outcome for segment in result.segments] == ["no 100%, yes 0%"] * 2 + ["no 0%, yes 100%"]
    assert {column.column for column in result.left_out} == {"customer_id", "joined", "shoe", "left"}


def test_a_number_target_is_given_as_a_mean(segmented):
    result = segmented(customers().assign(left=TRUTH * 10.5), target="left")
    assert [segment.outcome for segment in result.segments] == ["mean 0", "mean 10.5", "mean 21"]


def test_assignments_carry_every_row_with_its_id_and_earlier_runs_are_kept(segmented):
    first, second = segmented(customers()), segmented(customers(), k=2)
    saved = pd.read_csv(first.assignments, dtype={"customer_id": str})
    assert saved.to_dict("list") == {
        "row": list(range(1, 301)),
        "customer_id": customers()["customer_id"].tolist(),
        "segment": (TRUTH + 1).tolist(),
    }
    assert pd.read_csv(second.assignments)["segment"].max() == 2


def test_a_built_table_is_segmented_and_its_rows_keep_their_numbers_in_the_source(tmp_path):
    data = {"source": "people.csv", "where": "plan != 'family'", "protected": "left"}
    brief = Brief.model_validate({"data": data, "derive": {"monthly": "income / 12"}})
    columns = choose_columns(build_table(brief, customers()), brief)
    segmenter = find_segments(columns)
    result = store_segments(Project.at(tmp_path, "p"), describe_segments("p", columns, segmenter), columns, segmenter)
    assert pd.read_csv(result.assignments)["row"].tolist() == (1 + np.flatnonzero(TRUTH != 1)).tolist()
    assert result.left_out_by_reason()["as protected"] == ["left"]
    assert "monthly" in columns.inputs


def test_an_id_named_segment_does_not_replace_the_answer(segmented):
    saved = pd.read_csv(segmented(customers().rename(columns={"customer_id": "segment"}), id="segment").assignments)
    assert (saved.shape[1], saved["segment"].tolist()) == (3, (TRUTH + 1).tolist())


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "gower"])
@pytest.mark.parametrize("names", [["income"], ["plan"], ["income", "shoe"], ["income", "plan", "left"]])
def test_each_distance_reports_on_each_kind_of_table(segmented, names, distance):
    if (names, distance) == (["income"], "cosine"):
        with pytest.raises(BadInput, match="Too few of the rows differ"):
            segmented(customers()[names], 3, distance)
        return
    result = segmented(customers()[names], 3, distance)
    assert adjusted_rand_score(TRUTH, pd.read_csv(result.assignments)["segment"]) > 0.9
    assert "<svg" in Path(result.report).read_text()


def test_noise_is_reported_as_no_structure(segmented):
    result = segmented(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3))).add_prefix("x"))
    assert "no real structure" in result.summary
    assert "No natural segments" in segments_html(result)


def test_one_number_is_drawn_as_a_histogram_of_its_rows(segmented):
    result = segmented(customers()[["income"]], 3)
    assert [sum(histogram.counts) for histogram in result.map] == [150, 100, 50]
    assert ">Rows</text>" in segments_html(result)
    assert ">Segment</text>" not in segments_html(result).split("The rows, by segment")[1].split("</svg>")[0]


@pytest.mark.parametrize("target", [None, "Left"])
def test_the_tutorials_customers_have_no_natural_segments(target):
    source = Path(__file__).parents[3] / "docs/tutorial/customers.csv"
    brief = Brief.model_validate({"data": {"source": source, "target": target}})
    assert find_segments(choose_columns(read_table(brief.data), brief)).structure_ == "none"


def test_names_stay_text(segmented):
    result = segmented(customers().rename(columns={"income": "<script>x</script>"}).replace("gold", "<img src=x>"))
    assert "&lt;script&gt;x" in segments_html(result)
    assert not re.search(r"(?<!\\)<(script|img)", segments_html(result) + segments_markdown(result))


def test_what_goes_to_the_server_holds_no_rows(segmented):
    result = segmented(customers())
    assert "The rows, by segment" in segments_html(result)
    assert "The rows, by segment" not in segments_markdown(result)
    assert "map" not in result.model_dump()
    tiny = segmented(customers()[:12], k=8)
    assert tiny.segments[-1].description in segments_html(tiny)
    assert "income is" not in segments_markdown(tiny)


def test_tables_and_requests_that_cannot_be_segmented_name_the_cause(segmented):
    with pytest.raises(BadInput, match="10 rows or more"):
        segmented(customers()[:5])
    with pytest.raises(BadInput, match="no number, category or yes/no column"):
        segmented(customers()[["customer_id", "joined"]])
    with pytest.raises(BadInput, match="Did you mean 'left'"):
        segmented(customers(), target="lefts")
    with pytest.raises(BadInput, match="from 2 to 50"):
        check_request(1, None)
    with pytest.raises(BadInput, match="no distance 'manhattan'"):
        check_request(None, "manhattan")


def test_the_segment_with_the_most_is_high_though_it_is_spread_wider():
    random = np.random.default_rng(0)
    most = np.append(np.zeros(30), random.uniform(5000, 25_000, 170))
    assets = np.concatenate([np.zeros(900), random.uniform(3000, 6000, 300), most])
    descriptions, [portrait] = portray(
        pd.DataFrame({"assets": assets}), ["assets"], np.repeat([0, 1, 2], [900, 300, 200])
    )
    assert [description.split()[2] for description in descriptions] == ["low", "high", "high"]
    assert portrait.traits[0].lean < portrait.traits[1].lean < portrait.traits[2].lean


def test_the_credit_examples_segments_are_high_and_low_in_the_order_of_their_medians():
    brief = requested_brief("credit", {}, [], None)
    columns = choose_columns(read_table(brief.data), brief)
    result = describe_segments("credit", columns, find_segments(columns, 4))
    assets = next(portrait for portrait in result.portraits if portrait.column == "Assets")
    assert [trait.typical for trait in assets.traits] == ["4700", "0", "0", "7000"]
    words = [re.findall(r"Assets is (\w+)", segment.description) for segment in result.segments]
    assert words == [["high"], ["low"], [], ["high"]]
