"""The checks that decide between go and no-go."""

from collections.abc import Iterator, Sequence

from ...schemas.results import Check
from ..blocks import Block, Bullets, Heading, Text
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 90)
def decision(report: ReportData) -> Iterator[Block]:
    return describe_decision(report.result.checks)


def describe_decision(checks: Sequence[Check]) -> Iterator[Block]:
    yield Heading(f"The decision: {'go' if all(check.passed for check in checks) else 'no-go'}")
    yield check_list(checks)


def check_list(checks: Sequence[Check]) -> Bullets:
    return Bullets([Text(check.sentence, tone="good" if check.passed else "bad") for check in checks])
