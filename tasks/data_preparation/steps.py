"""The tasks of data preparation."""

from ...report import preparation_markdown
from ...schemas.brief import Brief
from ..artifacts import publish
from ..step import step
from . import plan, prepare

decide_plan = step(plan.decide_plan)
prepare_data = step(prepare.prepare_data)


def publish_preparation(brief: Brief, prepared: prepare.Prepared) -> None:
    publish(brief.project, "preparation", preparation_markdown(brief.project, prepared.account))
