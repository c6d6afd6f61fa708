"""The tasks of data understanding."""

from ...report import data_markdown
from ...schemas.brief import Brief
from ..artifacts import publish
from ..step import step
from . import examine
from .leaks import holdout
from .records import Understanding

understand = step(examine.understand)
questions_on_holdout = step(holdout.questions_on_holdout)


def publish_description(brief: Brief, found: Understanding) -> None:
    publish(
        brief.project,
        "data",
        data_markdown(brief.project, found.profile, found.target, found.findings, found.questions),
    )
