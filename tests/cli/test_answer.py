import io
import shutil
import tomllib
from pathlib import Path

import pytest

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded

BRIEF = """[data]
source = "loans.csv"  # from the warehouse
target = "status"
[modelling]
models = ["linear"]
effort = "quick"
"""


@pytest.fixture(scope="module")
def reviewed(loans, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("reviewed"), loans(seed=1)
    rows.assign(chased=(rows.status == "bad") & (rows.index % 10 < 7)).to_csv(folder / "loans.csv", index=False)
    (folder / "loans.toml").write_text(BRIEF)
    with unrecorded():
        [question] = crisp_dm(folder / "loans.toml", workspace=folder / "crispflow-runs").questions
    return folder, question


@pytest.fixture
def question(reviewed, tmp_path):
    shutil.copytree(reviewed[0], tmp_path, dirs_exist_ok=True)
    return reviewed[1]


def number_of(question, setting):
    return next(number for number, choice in enumerate(question.choices, 1) if setting in choice.settings[0])


def test_a_number_answers_and_the_next_run_is_a_go(bare_cli, question):
    [answered] = bare_cli("answer", "loans.toml", number_of(question, "data.drop"), "--json").json["answered"]
    assert (answered["column"], answered["settings"]) == ("chased", ['data.drop = ["chased"]'])
    assert Path("loans.toml").read_text().replace('drop = ["chased"]\n', "") == BRIEF
    assert [each["kind"] for each in bare_cli("status", "--json").json["projects"][0]["waiting"]] == ["answered"]
    assert bare_cli("run", "loans.toml", "--json").json["decision"] == "go"
    assert (bare_cli("status").status, bare_cli("answer", "loans.toml", "--json").json) == (0, {"answered": []})


def test_without_numbers_it_asks_in_words_until_it_has_an_answer(cli, question, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"maybe\n9\n{number_of(question, 'data.known')}\n"))
    Path("loans.toml").rename("real.toml").chmod(0o600)
    Path("loans.toml").symlink_to("real.toml")
    ran = cli("answer", "loans.toml")
    assert [text in ran.err for text in (question.message, *(choice.words for choice in question.choices))] == [
        True
    ] * 3
    assert tomllib.loads(Path("real.toml").read_text())["data"]["known"] == ["chased"]
    assert (ran.status, Path("loans.toml").is_symlink(), Path("real.toml").stat().st_mode & 0o777) == (0, True, 0o600)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["loans.toml"], "No answer was given"),
        (["loans.toml", 0], "no answer 0"),
        (["loans.toml", 3], "no answer 3"),
        (["loans.toml", 1, 1], "1, not 2"),
        (["loans.csv", 1], "crispflow init"),
        (["crispflow-runs/loans/v1/brief.toml", 1], "in a copy"),
    ],
)
def test_a_bad_answer_changes_nothing(cli, question, monkeypatch, words, cause):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    ran = cli("answer", *words)
    assert (ran.status, cause in ran.err, Path("loans.toml").read_text()) == (2, True, BRIEF)
