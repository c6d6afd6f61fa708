import tomllib

import pytest

from crispflow.schemas import BadInput
from crispflow.schemas.findings import Answer, Question, answer
from crispflow.tasks.answers import with_answers


def asked(*choices):
    return Question(code="suspicious", column="a", message="?", choices=choices)


def about(name):
    return asked(answer("Yes", f'data.known = ["{name}"]'), answer("No", f'data.drop = ["old", "{name}"]'))


@pytest.mark.parametrize(
    "brief",
    [
        '# ours\n[data]\ntarget = "y" # ours\ndrop = [\n  "old", # ours\n]\n[modelling]\nseed = 1\n',
        '\ufeff# ours\r\n[data]\r\ntarget = "y"\r\ndrop = "old" # ours\r\n',
        'data = { target = "y", drop = ["old"] } # ours\n',
        'data.target = "y" # ours\ndata.drop = ["old"]\n',
        '[data]\ntarget = "y"\ndrop = ["old"]\n[modelling] # ours\nseed = 1\n[data.columns.x]\nmin = 0 # ours\n',
    ],
)
def test_answers_join_the_lists_of_a_brief_in_any_layout_and_keep_its_comments(brief):
    written = with_answers(brief, [about("a"), about("b.c"), about("d")], [1, 1, 0], "b.toml")
    expected = tomllib.loads(brief.removeprefix("\ufeff"))
    expected["data"] |= {"drop": ["old", "a", "b.c"], "known": ["d"]}
    assert tomllib.loads(written.removeprefix("\ufeff")) == expected
    assert (written.count("# ours"), written[0]) == (brief.count("# ours"), brief[0])
    assert written.count("\r\n") == (written.count("\n") if "\r" in brief else 0)
    assert with_answers(written, [about("a")], [1], "b.toml") == written


def test_an_answer_may_set_several_settings_in_new_tables_and_remove_one():
    settings = 'data.columns."a.b".type = "number"', 'modelling.monotone = { b = "up" }'
    question = asked(Answer(words="", settings=settings, removes=("data.positive",)))
    brief = '[data]\ntarget = "y"\npositive = "1"\n[modelling]\nmonotone = { a = "down" }\n'
    assert tomllib.loads(with_answers(brief, [question], [0], "b.toml")) == {
        "data": {"target": "y", "columns": {"a.b": {"type": "number"}}},
        "modelling": {"monotone": {"a": "down", "b": "up"}},
    }


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ([about("old")], "already has another answer to question 1, in data.drop"),
        ([asked(answer("", 'data.group = "a"')), asked(answer("", 'data.group = "b"'))], "data.group different"),
        ([asked(answer("", "modelling.folds = 1"))], "b.toml is unchanged"),
    ],
)
def test_answers_that_contradict_the_brief_or_each_other_are_refused(questions, cause):
    with pytest.raises(BadInput, match=cause):
        with_answers('[data]\ndrop = ["old"]\n', questions, [0] * len(questions), "b.toml")
