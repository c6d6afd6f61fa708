"""The tasks of business understanding."""

from ...report import objectives_markdown
from ...schemas.brief import Brief
from ..artifacts import publish
from ..step import step
from . import goals

fix_goals = step(goals.fix_goals)


def publish_objectives(brief: Brief) -> None:
    publish(brief.project, "objectives", objectives_markdown(brief))
