import calendar
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from crispflow.learners.predictor import Rule
from crispflow.measures.outcome import Outcome
from crispflow.report import render_markdown
from crispflow.schemas.contract import Contract, Target
from crispflow.schemas.explanation import Explanation
from crispflow.selection.dataset import Dataset
from crispflow.selection.splits import Split
from crispflow.tasks.deployment.evidence import gather_evidence
from crispflow.tasks.deployment.evidence.lists import top_of_list

# Ten cases, likeliest first. Four are positive.
PROBABILITIES = [0.95, 0.85, 0.75, 0.65, 0.55, 0.45, 0.35, 0.25, 0.15, 0.05]
ACTUAL = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0]
COSTS = np.array([[0.0, 1], [5, 0]])


def evidence_of(
    actual, outputs, inputs=None, threshold=0.5, costs=None, groups=None, time=None, regression=False, **by_row
):
    """The evidence of a holdout with exactly these outputs."""
    actual, outputs = np.array(actual), np.array(outputs, dtype=float)
    if outputs.ndim == 1:
        outputs = outputs[:, None] if regression else np.column_stack([1 - outputs, outputs])
    task, metric = {1: ("regression", "r2"), 2: ("binary", "roc_auc")}.get(outputs.shape[1], ("multiclass", "accuracy"))
    labels = () if regression else tuple(f"class {code}" for code in range(outputs.shape[1]))
    rule = Rule(threshold if task == "binary" else None)
    frame = pd.DataFrame(inputs or {"x": np.arange(len(actual), dtype=float)})
    frame = frame.astype({name: "category" for name in frame if frame[name].dtype == "str"})
    rows = Dataset(frame, np.arange(len(frame)), actual, len(labels), groups=groups)
    understanding = SimpleNamespace(
        findings=(),
        contract=Contract(columns=()),
        split=Split("random", rows, rows, rows, (), time_column=time),
        profile=SimpleNamespace(skills=[(name, 0.5) for name in frame]),
    )
    predictor = SimpleNamespace(rule=rule, preparation=SimpleNamespace(features=[]))
    holdout = SimpleNamespace(
        outcome=Outcome(actual, outputs, rule.decide(outputs), costs, **by_row),
        rows=rows,
        predictor=predictor,
        last_fit=predictor,
    )
    objective = SimpleNamespace(target=Target(name="y", task=task, labels=labels), metric=metric, skill_metric=metric)
    return gather_evidence(understanding, holdout, objective, Explanation(drivers=(), tree=None, rule=None))


def with_mistakes(wrong, **options):
    """Every case is negative, and the wrong ones are flagged."""
    return evidence_of(np.zeros(len(wrong), dtype=int), np.where(wrong, 0.9, 0.1), **options)


def weak_labels(evidence):
    return [part.label for breakdown in evidence.segments for part in breakdown.slices if part.weak]


def test_cut_off_table_gives_the_worked_values_at_the_chosen_threshold():
    cut_offs = evidence_of(ACTUAL, PROBABILITIES, threshold=0.62, costs=COSTS).cut_offs
    (chosen,) = (cut for cut in cut_offs if cut.chosen)
    # Four are flagged: three positives and a false alarm. One positive is among the other six.
    assert (chosen.threshold, chosen.flagged, chosen.caught, chosen.precision) == (0.62, 0.4, 0.75, 0.75)
    assert (chosen.rate_in_rest, chosen.cost) == pytest.approx((1 / 6, 600))
    assert [cut.threshold for cut in cut_offs] == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.62, 0.7, 0.8, 0.9]


def test_a_round_threshold_is_listed_once_and_has_no_cost_without_costs():
    evidence = evidence_of(ACTUAL, PROBABILITIES)
    assert [(cut.chosen, cut.cost) for cut in evidence.cut_offs if cut.threshold == 0.5] == [(True, None)]
    assert evidence.cost_curve == ()


def test_a_rare_class_gets_thresholds_where_its_probabilities_lie():
    cut_offs = evidence_of([1] + [0] * 99, [0.08] + [0.015] * 9 + [0.003] * 90).cut_offs
    assert [(cut.threshold, cut.flagged) for cut in cut_offs[:4]] == [
        (0.005, 0.1),
        (0.01, 0.1),
        (0.02, 0.01),
        (0.05, 0.01),
    ]


def test_cost_curve_runs_between_the_two_blanket_policies():
    curve = dict(evidence_of(ACTUAL, PROBABILITIES, costs=COSTS).cost_curve)
    assert (curve[0], curve[0.5], curve[1]) == pytest.approx((600, 700, 2000))


def test_gains_and_lift_by_decile():
    deciles = evidence_of(ACTUAL, PROBABILITIES).deciles
    assert [decile.caught for decile in deciles] == pytest.approx([0.25, 0.5, 0.5, 0.75, 0.75, 0.75, 1, 1, 1, 1])
    assert [decile.lift for decile in deciles] == pytest.approx([2.5 * actual for actual in ACTUAL])
    assert [decile.rate for decile in deciles] == pytest.approx(ACTUAL)


def test_a_sorted_file_gives_a_useless_model_no_lift():
    deciles = evidence_of([1] * 30 + [0] * 70, [0.3] * 100).deciles
    assert [decile.lift for decile in deciles] == pytest.approx([1] * 10)


@pytest.mark.parametrize("rows", [12, 300, 20_000])
def test_area_under_the_drawn_roc_curve_is_the_auc(rows):
    random = np.random.default_rng(rows)
    probability = random.random(rows).round(3)
    actual = (random.random(rows) < probability).astype(int)
    roc = np.array(evidence_of(actual, probability).roc)
    assert (tuple(roc[0]), tuple(roc[-1])) == ((0, 0), (1, 1))
    assert len(roc) <= 200
    assert np.trapezoid(roc[:, 1], roc[:, 0]) == pytest.approx(roc_auc_score(actual, probability), abs=0.002)


def test_calibration_keeps_equal_probabilities_together():
    groups = evidence_of([1] * 4 + [0] * 36 + [1] * 15 + [0] * 5, [0.2] * 40 + [0.7] * 20).calibration
    assert np.array([(group.rows, group.predicted, group.actual) for group in groups]) == pytest.approx(
        np.array([(40, 0.2, 0.1), (20, 0.7, 0.75)])
    )


def test_residuals_are_actual_less_predicted():
    errors = np.array([1, -2, 3, -4, 5, -6, 7, -8, 9, 100.0])
    residuals = evidence_of(50 + errors, [50] * 10, regression=True).residuals
    assert (residuals.mean, residuals.half_within, residuals.most_within) == (10.5, 5, 9)
    assert sum(residuals.histogram.counts) == 10


@pytest.mark.parametrize(("rows", "factor", "biased"), [(400, 0.81, True), (8, 0.81, False), (40_000, 0.98, False)])
def test_a_bias_counts_when_it_is_beyond_chance_and_large(rows, factor, biased):
    random = np.random.default_rng(0)
    due = random.uniform(50, 150, rows)
    assert evidence_of(due + random.normal(0, 30, rows), factor * due, regression=True).level.biased == biased
    chance = due / 250
    assert evidence_of((random.random(rows) < chance).astype(int), factor**2 * chance).level.biased == biased


def numbers_in(record):
    """All its figures but the counts of rows and the plotted cases."""
    if isinstance(record, dict):
        record = [value for name, value in record.items() if name not in ("rows", "cases", "sample", "histogram")]
    if isinstance(record, list | tuple):
        return [number for value in record for number in numbers_in(value)]
    return [record] if isinstance(record, float) else []


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_weight_of_two_counts_as_two_rows(task):
    random = np.random.default_rng(0)
    times, region = random.integers(1, 3, 300), np.repeat(["east", "north", "west"], [200, 70, 30])
    actual, outputs, options = {
        "binary": (random.integers(2, size=300), random.random(300), {"costs": COSTS}),
        "multiclass": (random.integers(3, size=300), random.dirichlet([1, 1, 1], 300), {}),
        "regression": (random.random(300), random.random(300), {"regression": True, "power": 1}),
    }[task]
    weighted = evidence_of(actual, outputs, {"region": region}, weight=times.astype(float), **options)
    repeated = evidence_of(actual.repeat(times), outputs.repeat(times, 0), {"region": region.repeat(times)}, **options)
    assert numbers_in(weighted.model_dump()) == pytest.approx(numbers_in(repeated.model_dump()))


def test_fractional_and_zero_weights_give_whole_curves():
    for seed in range(10):
        random = np.random.default_rng(seed)
        weight = random.choice([0, 0.2, 9.1], 200)
        evidence = evidence_of(random.integers(2, size=200), random.random(200), weight=weight, costs=COSTS)
        assert evidence.roc[-1] == (1, 1)
        assert np.isfinite(numbers_in(evidence.model_dump())).all()


def test_counts_are_set_against_the_expected_for_one_unit_of_exposure():
    rate, exposure = np.repeat([0.1, 0.5], 40), np.tile([1.0, 3.0], 40)
    groups = evidence_of(np.tile([0.0, 1.0], 40), rate * exposure, regression=True, power=1, exposure=exposure).expected
    assert numbers_in([group.model_dump() for group in groups]) == pytest.approx([0.1, 0.25, 0.5, 0.25])
    assert evidence_of(rate, rate, regression=True).expected == ()


def test_seen_and_new_keys_are_reported_apart(reported):
    random = np.random.default_rng(0)
    week, store = np.divmod(np.arange(1200), 30)
    store = np.where((week >= 30) & (store < 10), store + 30, store)
    frame = pd.DataFrame({"week": pd.Timestamp("2024") + pd.to_timedelta(7 * week, "D"), "x": random.normal(size=1200)})
    frame = frame.assign(
        store=[f"S{code}" for code in store], sales=frame.x + random.normal(size=1200) * (1 + 3 * (store >= 30))
    )
    new, seen = reported(frame, "sales", "modelling.models=linear", "data.group=store").evidence.by_key.slices
    assert (new.label, new.rows, new.weak, seen.label, seen.weak) == ("new", 100, True, "seen before", False)


@pytest.mark.parametrize("grows", [False, True])
def test_errors_that_grow_with_the_prediction_are_given_for_both_ends(grows):
    predicted = np.repeat([10.0, 20, 30, 40, 50], 40)
    errors = np.tile([1, -1], 100) * (predicted / 10 if grows else 3)
    residuals = evidence_of(predicted + errors, predicted, regression=True).residuals
    assert residuals.most_within_at_ends == ((1, 5) if grows else None)


def test_classes_come_weakest_first_with_their_commonest_mistake():
    classes = evidence_of([0, 0, 1, 1, 1, 1, 2], np.eye(4)[[0, 0, 1, 2, 2, 0, 2]]).classes
    assert [(kind.label, kind.recall, kind.precision, kind.mistaken_for) for kind in classes] == [
        ("class 1", 0.25, 1, "class 2"),
        ("class 0", 1, 2 / 3, None),
        ("class 2", 1, 1 / 3, None),
        ("class 3", None, None, None),
    ]


def test_mistakes_are_placed_on_the_two_strongest_inputs_and_blanks_are_counted():
    inputs = {"a": np.arange(10.0), "b": [np.nan, *range(11, 20)], "c": np.ones(10)}
    cases = evidence_of(ACTUAL, PROBABILITIES, inputs).cases
    assert (cases.across.column, cases.up.column, cases.not_shown) == ("a", "b", 1)
    assert (cases.missed, cases.false_alarms, len(cases.right)) == (((6, 16),), ((2, 12), (4, 14)), 6)


def test_an_extreme_value_is_drawn_at_the_edge():
    cases = with_mistakes(np.arange(101) == 100, inputs={"assets": [*np.arange(100.0), 1e9]}).cases
    assert cases.across.clipped
    assert cases.false_alarms[0][0] == 98 + (98 - 2) / 2


def test_a_single_input_is_drawn_against_the_output_and_the_sample_is_bounded():
    cases = with_mistakes(np.arange(50_000) % 5 == 0).cases
    assert cases.up.column == "The model's output"
    assert (len(cases.right) + len(cases.false_alarms), cases.not_shown) == (600, 49_400)
    assert len(cases.false_alarms) == pytest.approx(120, abs=35)


def test_a_segment_with_many_more_mistakes_is_weak():
    wrong = np.concatenate([np.arange(100) < mistakes for mistakes in (10, 10, 40)])
    evidence = with_mistakes(wrong, inputs={"region": np.repeat(["north", "south", "west"], 100)})
    assert [(part.label, part.loss, part.loss_in_rest, part.weak) for part in evidence.segments[0].slices] == [
        ("north", 0.1, 0.25, False),
        ("south", 0.1, 0.25, False),
        ("west", 0.4, 0.1, True),
    ]


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_chance_seldom_names_a_weak_segment(rate):
    named = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        inputs = {name: random.normal(size=400) for name in "abcdef"}
        named += bool(weak_labels(with_mistakes(random.random(400) < rate, inputs=inputs)))
    assert named <= 5


def test_the_mistakes_of_one_customer_do_not_make_a_segment_weak():
    wrong, inputs = np.arange(400) < 20, {"region": np.repeat(["north", "south"], 200)}
    assert weak_labels(with_mistakes(wrong, inputs=inputs)) == ["north"]
    assert weak_labels(with_mistakes(wrong, inputs=inputs, groups=np.arange(400) // 20)) == []


def test_a_period_in_which_the_model_fails_is_weak():
    days = pd.date_range("2024-01-01", "2024-06-30").repeat(3)
    evidence = with_mistakes(days.month == 6, inputs={"day": days, "x": np.arange(len(days)) % 2.0}, time="day")
    assert [part.label for part in evidence.periods.slices if part.weak] == ["2024-06-01 or later"]
    assert [breakdown.column for breakdown in evidence.segments] == ["x"]


def test_a_tiny_holdout_of_one_class_gives_undefined_figures_not_zeros():
    evidence = evidence_of([0] * 5, [0.1, 0.2, 0.2, 0.3, 0.4], costs=COSTS)
    assert (evidence.roc, evidence.deciles, evidence.calibration, evidence.segments) == ((), (), (), ())
    assert [(cut.caught, cut.precision, cut.cost) for cut in evidence.cut_offs if cut.chosen] == [(None, None, 0)]


def test_part_of_a_date_that_drives_the_model_is_a_segment(reported):
    days = pd.date_range("2023-01-01", periods=500)
    noise = np.random.default_rng(0).normal(size=(2, 500))
    frame = pd.DataFrame({"day": days, "x": noise[0], "sales": 50 * (days.day_of_week >= 5) + 10 * noise[1]})
    evidence = reported(frame, "sales", "modelling.models=linear").evidence
    assert (evidence.segments[0].column, evidence.periods.column) == ("weekday of day", "day")
    assert {part.label for part in evidence.segments[0].slices} & {"Monday", "Tuesday", "Friday", "Saturday", "Sunday"}
    assert [part.label for part in evidence.segments[0].slices] == list(calendar.day_name)


@pytest.mark.parametrize(("size", "mean"), [(2, 1), (3, 2 / 3), (None, 1), (10, 1)])
def test_the_top_of_a_list_is_worth_the_rate_of_its_rows_or_of_a_tenth(size, mean):
    chances = np.array(PROBABILITIES)
    top = top_of_list(Outcome(np.array(ACTUAL), np.column_stack([1 - chances, chances]), chances), np.zeros(10), size)
    assert (top.size, top.mean, top.at_random) == (None if size == 10 else size, pytest.approx(mean), 0.4)


def test_each_date_has_its_own_top_and_ties_share_it():
    # The second date scores higher throughout, and cannot tell its rows apart.
    amounts, said = np.array([9.0, 1, 1, 1, 8, 0, 0, 0]), np.array([4.0, 3, 2, 1, 7, 7, 7, 7])
    top = top_of_list(Outcome(amounts, said[:, None], said), np.repeat([0, 1], 4), 1)
    assert (top.lists, top.rows, top.mean, top.at_random) == (2, 4, (9 + 2) / 2, 2.5)


def test_new_values_are_measured_apart_and_near_chance_reaches_the_first_screen(reported):
    random = np.random.default_rng(0)
    day = np.arange(2000)
    product = np.where((day >= 1400) & (day % 2 == 0), 20 + day // 4, random.integers(20, size=2000))
    frame = pd.DataFrame({"product": [f"item {code}" for code in product], "x": random.normal(size=2000)})
    frame["back"] = np.where(random.random(2000) < np.where(random.random(600)[product] < 0.5, 0.8, 0.2), "yes", "no")
    frame["day"] = pd.Timestamp("2024") + pd.to_timedelta(day // 500, "D")
    data = reported(frame, "back", "modelling.models=linear", "data.group=false", "data.time=day", "data.keep=product")
    [found] = data.evidence.novelty
    assert (found.column, found.seen.value > 0.7, found.new.value < 0.6) == ("product", True, True)
    assert "For new values of product it is near chance" in render_markdown(data).split("## 1")[0]
