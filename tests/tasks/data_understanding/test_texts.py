import numpy as np
import pytest

ROWS = 800
WORDS = ["late", "paid", "rang", "about", "the", "loan", "again", "said", "will", "pay", "card", "today"]


def made_up(rng, count):
    return ["".join(rng.choice(list("aeioubdgklmnrst"), 6)).title() for _ in range(count)]


def phrases(rng, words, length, glue=" "):
    return [glue.join(rng.choice(words, length)) for _ in range(ROWS)]


TEXTS = {
    "note": lambda rng: phrases(rng, WORDS, 9),
    "name": lambda rng: [f"{each} {rng.integers(900)}g" for each in phrases(rng, made_up(rng, 40), 2)],
    "model": lambda rng: phrases(rng, made_up(rng, 40), 3),
    "product": lambda rng: phrases(rng, made_up(rng, 90), 2),
    "genres": lambda rng: phrases(rng, made_up(rng, 20), 3, "|"),
    "意见": lambda rng: phrases(rng, list("货到了很快包装破损客服态度好退款"), 12, ""),
}
KEYS = {
    "who": lambda rng: phrases(rng, made_up(rng, 90), 2),
    "holder": lambda rng: phrases(rng, made_up(rng, 900), 3),
    "Name": lambda rng: [f"{each}, {rng.choice(['Mr', 'Mrs'])}. Jo Ann" for each in made_up(rng, ROWS)],
    "姓名": lambda rng: phrases(rng, list("王李张刘陈杨黄赵周吴伟芳娜敏静丽强磊军洋"), 3, ""),
    "reach": lambda rng: [f"{each}@example.org" for each in phrases(rng, made_up(rng, 90), 2, ".")],
    "ring": lambda rng: [f"+44 20 {rng.integers(1000, 9999)} {rng.integers(1000, 9999)}" for _ in range(ROWS)],
    "home address": lambda rng: [f"{row} {each} Road, Leeds" for row, each in enumerate(phrases(rng, WORDS, 2))],
    "link": lambda rng: [f"https://shop.example.org/view/item?ref={7 * row}" for row in range(ROWS)],
    "label": lambda rng: [f"Customer {row}" for row in range(ROWS)],
}


@pytest.mark.parametrize("name", TEXTS | KEYS)
def test_texts_are_inputs_and_names_are_keys_and_neither_is_published(understood, loans, rng, name):
    cells = (TEXTS | KEYS)[name](rng)
    result = understood(loans(ROWS).assign(**{name: cells}))
    column = result.contract.by_name()[name]
    assert (column.role == "input", column.type, column.levels) == (
        name in TEXTS,
        "text" if name in TEXTS else "id",
        (),
    )
    assert result.questions == ()
    assert not any(cell in result.profile.model_dump_json() for cell in cells[:50])


def test_the_brief_can_make_a_text_of_names_or_a_key_of_a_text(understood, loans, rng):
    frame = loans(ROWS).assign(who=KEYS["who"](rng), note=TEXTS["note"](rng))
    contract = understood(frame, columns={"who": {"type": "text"}}, id=["note"]).contract
    assert ("who" in contract.named("input"), contract.named("id")) == (True, ["note"])


@pytest.mark.parametrize(("of_bad", "of_good", "is_asked"), [(0.8, 0.01, True), (0.35, 0, True), (0.6, 0.08, False)])
def test_only_a_word_that_all_but_decides_is_questioned_and_no_message_quotes_it(
    understood, loans, rng, of_bad, of_good, is_asked
):
    frame = loans(ROWS)
    has_word = rng.random(ROWS) < np.where(frame["y"] == "bad", of_bad, of_good)
    frame["note"] = [text + ", Refunded." * int(has) for text, has in zip(TEXTS["note"](rng), has_word, strict=True)]
    result = understood(frame)
    assert [question.column for question in result.questions] == ["note"] * is_asked
    cells = [cell for finding in result.findings if finding.code == "suspicious" for cell in finding.cells]
    assert [(cell.value, has_word[cell.line - 1]) for cell in cells] == [("refunded", True)] * is_asked
    assert "refunded" not in "".join(each.model_dump_json() for each in (*result.findings, *result.questions)).lower()
    assert understood(frame, known=["note"]).questions == ()


@pytest.mark.parametrize(("words_a_topic", "is_asked"), [(3, False), (1, True)])
def test_topics_may_have_words_of_their_own_unless_one_always_names_its_class(
    checked, loans, rng, words_a_topic, is_asked
):
    topic, words = rng.integers(0, 4, ROWS), np.reshape(made_up(rng, 12), (4, 3))
    own = words[topic, rng.integers(0, words_a_topic, ROWS)]
    notes = [f"{text} {word}" for text, word in zip(TEXTS["note"](rng), own, strict=True)]
    assert bool(checked(loans(ROWS).assign(note=notes, y=np.array(list("abcd"))[topic])).questions) == is_asked
