"""What a workspace has in use, and what waits for a person: printed by `status --json`."""

from datetime import date
from typing import Literal

from .monitoring import Status
from .record import Record
from .results import Decision

Kind = Literal["damaged", "failed", "alert", "review", "answered", "promotion", "rejected", "retrain"]


class Waiting(Record):
    """`message` quotes nothing from the rows, so the Prefect server may have it. `details` may."""

    kind: Kind
    message: str
    details: tuple[str, ...] = ()
    report: str | None = None  # relative to the workspace, as every report here
    run: str | None = None  # where to look or act in the Prefect UI, while the project is served
    command: str | None = None  # that does so in a terminal


class VersionStatus(Record):
    version: int
    decision: Decision
    description: str
    metric: str
    holdout: float | None
    stored: date
    data_until: date | None  # the last date that it learned from
    report: str


class CheckStatus(Record):
    time: str  # ISO, UTC
    batch: str
    version: int
    status: Status
    rows: int
    metric: str
    value: float | None  # measured where the outcomes were known, and else expected
    measured: bool
    report: str


class Move(Record):
    time: str
    action: Literal["promote", "rollback"]
    version: int
    reason: str


class ProjectStatus(Record):
    name: str
    champion: int | None = None
    retrain_by: date | None = None
    health: Status | None = None  # of the champion's last check that could be judged
    waiting: tuple[Waiting, ...] = ()
    model: VersionStatus | None = None  # the champion
    latest: VersionStatus | None = None  # trials aside
    checks: tuple[CheckStatus, ...] = ()  # oldest first
    moves: tuple[Move, ...] = ()  # the champion's recent ones, oldest first
    links: dict[str, str] = {}  # to each deployment in the Prefect UI, while the project is served


class WorkspaceStatus(Record):
    workspace: str
    today: date
    projects: tuple[ProjectStatus, ...]
    page: str | None = None  # the address of the status page, while a project is served

    @property
    def waiting(self) -> int:
        return sum(len(project.waiting) for project in self.projects)
