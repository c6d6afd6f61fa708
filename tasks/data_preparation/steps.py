"""The tasks of data preparation."""

from collections.abc import Sequence

from ...report import preparation_markdown
from ...schemas.contract import Contract
from ...schemas.findings import Finding
from ..artifacts import publish
from ..step import step
from . import plan, prepare
from .summary import summarise_preparation

decide_plan = step(plan.decide_plan)
prepare_data = step(prepare.prepare_data)


def publish_preparation(
    project: str, prepared: prepare.Prepared, contract: Contract, findings: Sequence[Finding]
) -> None:
    summary = summarise_preparation(prepared.plan, prepared.development, contract, findings)
    publish(project, "preparation", preparation_markdown(project, summary))
