"""Promoting and rolling back by hand."""

from ..store import Project, champion
from ..store.registry import Entry


def move_champion(project: Project, version: int | str | None, force: bool, reason: str | None) -> Entry | None:
    """To `version`, or with None back to the previous champion. Returns None if it was the champion already."""
    before = project.registry().history
    after = champion.rollback(project, reason) if version is None else champion.promote(project, version, force, reason)
    return None if after.history == before else after.history[-1]
