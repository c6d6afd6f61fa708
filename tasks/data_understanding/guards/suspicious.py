"""Columns that are very strong, but not shown to leak."""

from collections.abc import Iterator

from ....schemas.findings import Code
from ..development import STRONG_SKILL, Development
from .guard import Remark, development_guard


@development_guard(Code.SUSPICIOUS, order=60)
def very_strong_columns(development: Development) -> Iterator[Remark]:
    kept_leaks = {finding.column for finding in development.study.findings if finding.code == Code.LEAK}
    for name, skill in development.skills().items():
        if skill >= STRONG_SKILL and name not in kept_leaks:
            yield Remark(
                name,
                f"{name} alone predicts {development.target.name} with a skill of {skill:.2f}, where 1 is perfect. "
                "It stays an input. If it is recorded after the outcome, name it in data.drop.",
            )
