"""The workspace on disk: versions, model bundles and the champion."""

from typing import TYPE_CHECKING

from .project import DEFAULT_WORKSPACE, Project

if TYPE_CHECKING:
    from pathlib import Path

    from .model import StoredModel

__all__ = ["DEFAULT_WORKSPACE", "Project", "load_model"]


def load_model(path: "str | Path", version: int | str | None = None) -> "StoredModel":
    """A project's champion, or its `version` (a number or "latest"). `path` may also be a version's own folder."""
    from .bundle import read_bundle
    from .project import version_folder

    return read_bundle(version_folder(path, version))
