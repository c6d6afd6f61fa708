import re
from pathlib import Path

from crispflow.schemas.findings import Code


def test_the_manual_lists_every_finding():
    page = (Path(__file__).parents[3] / "docs" / "findings.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == sorted(Code)
