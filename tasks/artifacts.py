"""Deliverables as Prefect artifacts. They go to the server, so they hold no rows."""

import hashlib
import re

from prefect.artifacts import create_markdown_artifact
from prefect.client.orchestration import get_client
from prefect.runtime import flow_run

from .step import is_recorded


def slug(project: str) -> str:
    """The name in the letters that Prefect's keys allow. Names that differ keep different slugs."""
    plain = re.sub(r"[^a-z0-9]+", "-", project.lower()).strip("-")
    if project.isascii() and plain:
        return plain
    return f"{plain}-{hashlib.sha256(project.encode()).hexdigest()[:8]}".lstrip("-")


def publish(project: str, deliverable: str, markdown: str) -> None:
    """Add to the history under the key PROJECT-DELIVERABLE."""
    if is_recorded():
        create_markdown_artifact(markdown, key=f"{slug(project)}-{deliverable}", description=deliverable.capitalize())


def name_this_run(name: str) -> None:
    if is_recorded():
        with get_client(sync_client=True) as client:
            client.update_flow_run(flow_run.id, name=name)
