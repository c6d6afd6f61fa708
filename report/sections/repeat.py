"""How to repeat the run."""

from collections.abc import Iterator

from ...schemas.brief_file import to_toml
from ...schemas.secrets import hide_password
from ..blocks import Block, Code, Fold, Heading, Table, Text
from ..figures import short
from ..report_data import ReportData
from . import Phase, section

LONGEST_BRIEF = 6000


@section(Phase.DEPLOYMENT, 40)
def repeat(report: ReportData) -> Iterator[Block]:
    result, brief = report.result, to_toml(report.brief)
    if len(brief) > LONGEST_BRIEF:
        brief = f"{brief[:LONGEST_BRIEF]}\n# Cut short here. brief.toml has the rest."
    yield Heading("How to repeat this run")
    yield Text("The same data, brief and seed give the same result. The brief is stored beside this report:")
    yield Code("crispflow run brief.toml")
    facts = [
        ("Data", short(hide_password(report.brief.data.source), 200)),
        ("Fingerprint", result.fingerprint),
        ("Seed", str(report.brief.modelling.seed)),
        ("Versions", ", ".join(f"{name} {version}" for name, version in result.libraries.items())),
    ]
    yield Table(["Item", "This run"], facts, "lp", style="stack")
    yield Fold("The brief", [Code(brief)])
