import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crispflow.learners.cross_fitting import Outcomes
from crispflow.learners.features import encode, feature_name, is_learned
from crispflow.learners.levels import storable_levels
from crispflow.learners.preparation import Recipe, fit_preparation
from crispflow.learners.words.tokens import words_of
from crispflow.learners.words.vocabulary import learn_vocabulary, term_matrix, term_name
from crispflow.schemas.kinds import kind_of


def prepared(frame, y, codes=(), **known):
    outcomes = Outcomes(np.asarray(y), kind_of(0), np.ones(len(frame)), 0, **known)
    recipe = Recipe(tuple((name, None) for name in frame), maybe_codes=codes)
    preparation, X, _ = fit_preparation(recipe, frame, outcomes)
    return preparation, pd.DataFrame(X, columns=list(map(feature_name, preparation.features)))


def levels(numbers, prefix="L"):
    return pd.Categorical([f"{prefix}{number}" for number in numbers])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Action|Drama, -- the END.", ["action", "drama", "the", "end"]),
        ("Größe: ＸＬ", ["größe", "xl"]),
        ("退款 ok", ["退", "款", "ok"]),
        ("ขอบคุณ", ["ข", "อ", "บ", "คุ", "ณ"]),
        ("हिन्दी भाषा 👍", ["हिन्दी", "भाषा", "👍"]),
        ("Не работает!", ["не", "работает"]),
        (None, []),
    ],
)
def test_a_text_is_cut_into_words_in_any_script(text, words):
    tokens = words_of(pd.Series([text], dtype="str"))
    assert tokens.words[tokens.ids].tolist() == words


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text("ab é退.|", max_size=12), min_size=1, max_size=60))
def test_a_text_has_the_same_terms_alone_as_in_training_and_each_term_has_five_rows(texts):
    cells = pd.Series(texts, dtype="str")
    vocabulary, terms = learn_vocabulary(cells)
    assert ((terms > 0).sum(axis=0) >= 5).all()
    for row in range(min(4, len(cells))):
        np.testing.assert_allclose(term_matrix(vocabulary, cells[row : row + 1]).toarray(), terms[[row]].toarray())


def test_a_rare_level_is_stored_only_if_it_is_a_code_that_spells_no_rare_word():
    rows = {"A-1042": 1, "anna.smith60": 1, "Jo Lee": 4, "Al Day": 5, **{f"shop{at}": 1 for at in range(5)}}
    assert set(rows) - set(storable_levels(rows)) == {"anna.smith60", "Jo Lee"}


def test_pairs_of_letters_are_quoted_without_a_space():
    vocabulary, terms = learn_vocabulary(pd.Series([f"退款 not ok {number}" for number in range(6)]))
    assert {"退款", "not ok"} < {term_name(vocabulary, term) for term in range(terms.shape[1])}


@pytest.mark.parametrize("seed", range(3))
def test_a_rows_own_outcome_hardly_moves_its_training_inputs(seed):
    random = np.random.default_rng(seed)
    code, word = random.integers(700, size=1500), random.integers(150, size=(1500, 3))
    frame = pd.DataFrame({"code": levels(code), "note": [" ".join(f"w{at}" for at in row) for row in word]})
    y = random.normal(size=700)[code] + random.normal(size=150)[word].sum(axis=1)
    luck = random.normal(size=1500)
    preparation, X = prepared(frame, y + luck)
    learned = [name for name in X if name.startswith(("rate", "adjusted", "words"))]
    seen = pd.DataFrame(encode(frame, preparation.features), columns=X.columns)
    assert len(learned) == 3
    assert X[learned].corrwith(pd.Series(luck)).abs().max() < 0.08
    assert seen["rate of code"].corr(pd.Series(luck)) > 0.2, "the stored rates have seen it"


def test_under_a_time_split_no_rate_knows_a_later_or_unripe_outcome():
    random = np.random.default_rng(0)
    day, code = np.arange(2000.0), random.integers(60, size=2000)
    frame, before = pd.DataFrame({"code": levels(code)}), random.normal(size=60)[code]
    after = np.where(day < 900, before, random.normal(size=60)[code])
    rates = prepared(frame, after, time=day, horizon=100)[1]["rate of code"]
    assert np.corrcoef(rates[500:1400], before[500:1400])[0, 1] > 0.99
    assert rates[:150].nunique() == 1, "the first rows have none to learn from"


def test_rows_of_one_group_tell_each_other_nothing():
    group = np.repeat(np.arange(200), 6)
    y = np.random.default_rng(0).normal(size=200)[group]
    assert prepared(pd.DataFrame({"code": levels(group)}), y, groups=group)[1]["rate of code"].nunique() == 1


@pytest.mark.parametrize("seed", range(4))
def test_whole_numbers_are_codes_only_where_neighbours_differ(seed):
    random = np.random.default_rng(seed)
    store, age = random.integers(1, 46, 3000), random.integers(18, 80, 3000)
    amount = random.lognormal(4, 1, 3000).round()
    y = random.normal(size=46)[store] + np.sin(age / 10) + 3 * (age > 44) + amount / 80 * random.lognormal(0, 0.5, 3000)
    frame = pd.DataFrame({"store": store, "age": age, "amount": amount}, dtype=float)
    preparation, X = prepared(frame, y, codes=tuple(frame))
    assert {feature["column"] for feature in preparation.features if is_learned(feature)} == {"store"}
    assert "store" in X


def test_a_subjects_own_measurement_is_no_code():
    random, subject = np.random.default_rng(0), np.repeat(np.arange(300), 8)
    frame, y = pd.DataFrame({"size": random.integers(150, size=300)[subject] * 1.0}), random.normal(size=300)[subject]
    assert list(prepared(frame, y, codes=("size",), groups=subject)[1]) == ["size"]
    assert "rate of size" in prepared(frame, y, codes=("size",))[1]


@pytest.mark.parametrize("together", [0, 1])
def test_a_pair_of_codes_is_an_input_only_where_it_pays(together):
    random = np.random.default_rng(0)
    seller, city = random.integers(40, size=(2, 6000))
    y = random.normal(size=40)[seller] + random.normal(size=40)[city] + random.normal(size=6000)
    y += together * random.normal(size=(40, 40))[seller, city]
    X = prepared(pd.DataFrame({"seller": levels(seller), "city": levels(city)}), y)[1]
    assert any(" with " in name for name in X) == together
