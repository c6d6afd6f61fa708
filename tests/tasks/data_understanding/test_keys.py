import numpy as np
import pandas as pd
import pytest


def clustered(name, count, spell=int, effect=2.0, rows=1200, seed=0, trait=True):
    """Rows of `count` entities, each with an effect of its own on the target."""
    rng = np.random.default_rng(seed)
    entity, x = rng.integers(0, count, rows), rng.normal(size=rows)
    y = effect * rng.normal(size=count)[entity] + x + rng.normal(size=rows)
    frame = pd.DataFrame({name: [spell(each) for each in entity], "x": x, "y": y})
    return frame.assign(size=rng.integers(20, 90, count)[entity]) if trait else frame


def test_a_key_is_asked_about_though_its_low_numbers_have_the_most_rows(checked):
    frame = clustered("unit", 60, rows=2400)
    frame = frame[np.random.default_rng(0).random(2400) > frame["unit"] / 64]
    assert [question.column for question in checked(frame).questions] == ["unit"]


def test_a_plain_key_is_asked_about_though_it_holds_only_part_of_the_skill(checked):
    assert [question.column for question in checked(clustered("unit", 30, effect=0.6)).questions] == ["unit"]


def word(number):
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")


@pytest.mark.parametrize(("name", "count"), [("patient_id", 49), ("FarmID", 12), ("Subject", 18), ("member_no", 30)])
def test_a_named_key_is_grouped_however_few_its_values(checked, name, count):
    result = checked(clustered(name, count))
    assert (result.group_column, result.questions) == (name, ())


@pytest.mark.parametrize(
    ("name", "count", "spell"),
    [("unit", 60, int), ("lender", 150, word), ("school", 15, word), ("lot", 30, "L{}".format)],
)
def test_an_unnamed_key_that_holds_the_skill_raises_one_question_that_its_answers_close(checked, name, count, spell):
    frame = clustered(name, count, spell)
    (question,) = checked(frame).questions
    assert (question.code, question.column) == ("repeated_entity", name)
    assert question.answers == (f'data.group = "{name}"', f'data.known = ["{name}"]')
    assert not checked(frame, group=name).questions
    assert not checked(frame, known=[name]).questions
    assert checked(frame.assign(y=frame["y"] > 0.5)).questions[0].column == name
    assert not checked(frame.assign(day=pd.date_range("2022-01-01", periods=len(frame)))).questions


@pytest.mark.parametrize(
    "frame",
    [
        clustered("region", 30, word, trait=False),
        clustered("status_id", 9, trait=False),
        clustered("flavour", 12, word, trait=False),
        clustered("unit", 60, effect=0),
        clustered("years", 60, effect=0, trait=False).assign(y=lambda frame: frame["y"] + (frame["years"] / 15) ** 2),
    ],
)
def test_a_category_a_measurement_or_an_idle_key_stays_an_input_unasked(understood, frame):
    result = understood(frame)
    assert (result.split.kind, result.questions) == ("random", ())
    assert frame.columns[0] in result.contract.named("input")


@pytest.mark.parametrize("count", [20, 49, 50, 90])
def test_under_a_time_split_a_key_that_recurs_is_an_input_and_new_keys_are_marked(understood, count):
    frame = clustered("shop_id", count, "S{:03}".format, trait=False)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index // 10, "D")
    frame.loc[1150:, "shop_id"] = "S999"
    result = understood(frame)
    assert "shop_id" in set(result.contract.named("input")) & set(result.contract.carried())
    assert list(result.split.holdout.rows[~result.split.seen]) == list(range(1150, 1200))
    assert "shop_id" not in understood(frame, id=["shop_id"]).contract.named("input")
    assert "shop_id" not in understood(frame.assign(y=frame["x"] ** 2)).contract.named("input")


def long_tailed(name, spell=int, rows=3000):
    """A list in which new values keep arriving, each with an effect of its own."""
    rng = np.random.default_rng(3)
    value, x = rng.zipf(1.1, rows * 3) % 5000, rng.normal(size=rows)
    value = value[value > 3][:rows]
    y = 2 * rng.normal(size=5000)[value] + x + rng.normal(size=rows)
    return pd.DataFrame({name: [spell(each) for each in value], "x": x, "z": rng.normal(size=rows), "y": y}), value


@pytest.mark.parametrize(("name", "spell"), [("publisher", word), ("seller_id", int), ("product_id", "P{:05}".format)])
def test_an_open_list_is_an_input_unasked(understood, name, spell):
    result = understood(long_tailed(name, spell)[0])
    assert (result.split.kind, result.questions) == ("random", ())
    assert (result.contract.by_name()[name].type, name in result.contract.named("input")) == ("category", True)


def test_an_open_list_of_subjects_or_of_near_copies_is_still_kept_together(checked, rng):
    assert checked(long_tailed("patient_id")[0]).group_column == "patient_id"
    frame, value = long_tailed("parcel_id")
    assert checked(frame.assign(y=value % 2)).group_column == "parcel_id"
    frame, value = long_tailed("speaker", word)
    copies = frame.assign(**{trait: rng.normal(size=5000)[value] for trait in ("pitch", "pace", "age")})
    assert [question.column for question in checked(copies).questions] == ["speaker"]


@pytest.mark.parametrize("spell", [lambda n: 9.99 + 3 * n, lambda n: 250 * (n + 1)])
def test_an_amount_is_never_taken_for_a_key(checked, spell):
    assert not checked(clustered("fee", 60, spell)).questions


@pytest.mark.parametrize(
    ("name", "spell"),
    [("Surname", word), ("contact", lambda n: f"{word(n)}@example.org"), ("mobile", "07700 900{:03}".format)],
)
@pytest.mark.parametrize("dated", [False, True])
def test_names_and_addresses_are_no_inputs_however_they_recur(checked, roles, name, spell, dated):
    frame = clustered(name, 60, spell, trait=False)
    frame = frame.assign(day=pd.date_range("2022-01-01", periods=len(frame))) if dated else frame
    assert roles(checked(frame))[name] in ("id", "group")


@pytest.mark.parametrize(("effect", "asked"), [(0.4, []), (3, ["seller"])])
def test_a_closed_list_of_sellers_is_an_input_and_is_questioned_only_if_it_is_most_of_the_skill(
    understood, effect, asked
):
    result = understood(clustered("seller", 80, "S{:03}".format, effect, trait=False))
    assert (result.split.kind, "seller" in result.contract.named("input")) == ("random", True)
    assert [question.column for question in result.questions] == asked


@pytest.mark.parametrize("are_copies", [False, True])
def test_repeat_cases_of_a_shop_are_split_freely_and_copies_of_a_record_are_not(understood, are_copies):
    rng = np.random.default_rng(0)
    shop = rng.integers(300, size=1500)
    frame = pd.DataFrame({"trader": [f"{word(each)} ltd" for each in shop], "town": [word(each % 40) for each in shop]})
    frame["y"] = rng.normal(size=300)[shop] + (0 if are_copies else rng.normal(size=1500))
    split = understood(frame, group=False).split
    assert split.holdout.column("trader").isin(split.development.column("trader")).any() != are_copies


@pytest.mark.parametrize(("kinds", "asked"), [(150, []), (8, ["kind"])])
def test_one_pure_level_is_no_leak_in_a_long_list(checked, kinds, asked):
    rng = np.random.default_rng(0)
    kind = np.where(rng.random(3000) < 0.08, 0, rng.integers(1, kinds, 3000))
    frame = pd.DataFrame({"kind": [word(each) for each in kind], "x": rng.normal(size=3000)})
    frame["y"] = np.where((kind == 0) | (frame.x + rng.logistic(size=3000) > 0.5), "yes", "no")
    assert [question.column for question in checked(frame).questions] == asked
