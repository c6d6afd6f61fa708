from xml.etree import ElementTree

from hypothesis import example, given, settings
from hypothesis import strategies as st

from crispflow.report.charts import Axis, Dots, plot


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=4))
@example([0.0])
@example([1e9, 1e9 + 3])
@example([0.0, 5e-324])
def test_an_axis_spans_its_values_with_a_few_distinct_labels(values):
    axis = Axis.over("", values)
    slack = 1e-9 * (axis.high - axis.low)
    assert axis.low - slack <= min(values) <= max(values) <= axis.high + slack
    labels = [label for _, label in axis.ticks]
    assert 2 <= len(set(labels)) == len(labels) <= 8


def test_years_keep_their_form_and_large_amounts_are_abbreviated():
    assert [label for _, label in Axis.over("", [1990, 2020]).ticks][:2] == ["1990", "1995"]
    assert [label for _, label in Axis.over("", [0, 400_000]).ticks] == ["0", "100k", "200k", "300k", "400k"]


def test_control_characters_in_a_name_leave_the_chart_well_formed():
    chart = plot("", Axis.of_levels("a\x00<b>", ["x"]), Axis.over("", [0, 1]), [Dots([(0, 1)])])
    assert r"a\x00<b>" in ElementTree.fromstring(chart.svg).itertext()
