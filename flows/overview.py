"""Keeping the Prefect UI true to the workspace, whichever command has changed that."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from uuid import UUID, uuid4

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate, DeploymentUpdate

from ..report.markdown import escape
from ..report.status import headline, status_markdown
from ..schemas.errors import BadInput
from ..store import Project
from ..store.history import History
from ..store.status import project_status
from ..tasks.artifacts import slug
from .champion import trace_moves
from .review import keep_review_waiting


class Overview:
    """Of one served project: its review, the traces of moves by hand, and the artifact PROJECT-status."""

    def __init__(self, client: SyncPrefectClient, project: Project, deployments: dict[str, UUID]) -> None:
        self.client, self.project, self.deployments = client, project, deployments
        self._occasion, self._key = str(uuid4()), f"{slug(project.name)}-status"
        self._seen: object = None

    def refresh(self) -> None:
        folder, history = self.project.folder, History(self.project).folder
        watched = (folder / "registry.json", folder / "monitoring", folder / "scores", history, history / "untraced")
        if (now := (date.today(), *map(_modified, watched))) == self._seen:
            return
        trace_moves(self.project)
        with suppress(BadInput):  # the status names what is damaged
            keep_review_waiting(self.client, self.project, self.deployments["review"], self._occasion)
        self._publish()
        self._seen = now

    def _publish(self) -> None:
        status = project_status(self.project, date.today())
        markdown = status_markdown(status, date.today())
        latest = {"artifacts": {"key": {"any_": [self._key]}}}
        shown = self.client.request("POST", "/artifacts/latest/filter", json=latest).json()
        champion = f"Champion: {headline(status)}"
        if [artifact["data"] for artifact in shown] != [markdown]:
            waiting = f" Waiting: {', '.join(each.kind for each in status.waiting) or 'nothing'}."
            artifact = ArtifactCreate(key=self._key, type="markdown", data=markdown, description=champion + waiting)
            self.client.create_artifact(artifact)
        about = f"{escape(champion)} Start a custom run to roll back, or to promote another version."
        # Tags are all that the list of deployments shows.
        tags = [status.name, "no champion" if status.champion is None else f"champion v{status.champion}"]
        tags += dict.fromkeys(f"waiting: {each.kind}" for each in status.waiting)
        self.client.update_deployment(self.deployments["champion"], DeploymentUpdate(description=about, tags=tags))


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
