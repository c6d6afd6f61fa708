"""The manual against the product."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from crispflow.cli.app import app
from crispflow.learners.families import families
from crispflow.schemas.brief import Brief, Settings
from crispflow.schemas.brief_file import build_brief

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_tutorials_commands_do_what_it_says(bare_cli, tmp_path):
    shutil.copytree(
        ROOT / "docs" / "tutorial",
        tmp_path,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("*.toml", "crispflow-runs"),
    )
    runs = [bare_cli(*shlex.split(command)[1:]) for command in blocks(page("tutorial.md"), "sh")]
    assert [ran.status for ran in runs] == [0] * 6
    for code in re.findall(r"^\| `(\w+)` \|", page("tutorial.md"), re.MULTILINE):
        assert f" {code}: " in runs[0].out
    scores = pd.read_csv("scores.csv")
    assert (len(scores), scores.Account[0], set(scores.prediction), scores.reason_1.notna().all()) == (
        200,
        "AC01501",
        {"Yes", "No"},
        True,
    )
    assert scores.reason_2.notna().mean() > 0.9, "a reason speaks for the answer, and a few rows have only one"


def test_the_iris_walk_through_shows_the_real_scorecard(bare_cli):
    for candidate in bare_cli("run", "iris", "--json").json["candidates"][:2]:
        [row] = re.findall(rf"^\| `{candidate['model']}` \|(?: \d\.\d+ \|){{4}}", page("decision.md"), re.MULTILINE)
        figures = [candidate[name] for name in ("training", "validation", "stability", "score")]
        assert list(map(float, re.findall(r"\d\.\d+", row))) == pytest.approx(figures, abs=1e-4)


def test_the_reference_names_every_setting_command_and_model():
    build_brief(tomllib.loads(blocks(page("brief.md"), "toml")[0]))
    sections = [
        own.annotation for own in Brief.model_fields.values() if isinstance(own.default, Settings) or own.is_required()
    ]
    assert [name for section in sections for name in section.model_fields if f"`{name}`" not in page("brief.md")] == []
    assert [name for name in app if not name.startswith("-") and f"`crispflow {name}" not in page("commands.md")] == []
    assert [name for name in families() if f"`{name}`" not in page("models.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
