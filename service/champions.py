"""Each project's champion, loaded, and replaced as soon as its registry names another."""

import asyncio
import os
import threading
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from http import HTTPStatus
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from ..schemas.contract import Column
from ..schemas.errors import BadInput, did_you_mean
from ..schemas.names import PERSONAL_NAME, PHONE_NAME, is_named
from ..store import Project, load_model
from ..store.manifest import MANIFEST
from ..store.model import StoredModel
from ..tables import name_key
from ..tables.building import made_from
from .refusal import Refusal

DATABASE_SECONDS = 60  # after which a related table in a database is read again
Stamp = tuple[int, int, int] | None


@dataclass(frozen=True, repr=False, eq=False)
class Champion:
    """A request takes one at its start and keeps it, so that no answer mixes versions."""

    project: Project
    model: StoredModel
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def turn(self) -> AbstractContextManager[object]:
        """Related tables serve one request at a time."""
        return self._lock if self.model.contract.related else nullcontext()

    @cached_property
    def needed(self) -> list[Column]:
        """The raw columns that a request must have."""
        return self._raw(self.model.inputs)

    @cached_property
    def read(self) -> list[Column]:
        """With those that it may have: ids, the date and a weight."""
        return self._raw([*self.model.watched, *self.model.contract.carried()])

    @cached_property
    def unrecorded(self) -> set[str]:
        """Carried keys that are not kept: those beside the brief's own ids, or else those that point to a person."""
        listed = set(map(name_key, self.model.brief.data.id))
        return {
            name
            for name in self.model.contract.carried()
            if name not in self.model.watched
            and (
                name_key(name) not in listed if listed else is_named(name, PERSONAL_NAME) or is_named(name, PHONE_NAME)
            )
        }

    def _raw(self, names: list[str]) -> list[Column]:
        contract = self.model.contract
        columns, time = contract.by_name(), contract.building and contract.building.time
        return [columns[name] for name in made_from(contract, names) if columns[name].built is None or name == time]


class Champions:
    def __init__(self, workspace: Path) -> None:
        self.workspace = Project.at(workspace, "").folder.absolute()
        self._current: dict[str, tuple[Stamp, Champion]] = {}
        self._loading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._load = lru_cache(maxsize=8)(_load)  # so that a rollback loads nothing

    def projects(self) -> dict[str, Project]:
        root = Project(self.workspace)
        found = [root] if root.exists() else map(Project, sorted(self.workspace.glob("[!.]*/")))
        return {project.name: project for project in found if project.versions()}

    async def of(self, name: str) -> Champion:
        if champion := self._unchanged(name):
            return champion
        projects = self.projects()
        if name not in projects:
            raise Refusal(HTTPStatus.NOT_FOUND, f"There is no such project.{did_you_mean(name[:200], projects)}")
        async with self._loading[name]:
            return self._unchanged(name) or await run_in_threadpool(self.find, projects[name])

    def find(self, project: Project) -> Champion:
        stamp = _stamp(project.folder, "registry.json")  # taken first, so that a change meanwhile is seen next time
        try:
            if project.registry().champion is None:
                message = f"{project.name} has no champion. Train it to a go, or use `crispflow promote`."
                raise Refusal(HTTPStatus.CONFLICT, message)
            version = project.resolve(None)
            champion = self._load(project, version, _stamp(project.path_of(version), MANIFEST))
        except BadInput as error:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error)) from None
        self._current[project.name] = stamp, champion
        return champion

    def all(self) -> list[Champion]:
        """Those that can be served."""
        found = []
        for name, project in self.projects().items():
            with suppress(Refusal):
                found.append(self._unchanged(name) or self.find(project))
        return found

    def _unchanged(self, name: str) -> Champion | None:
        stamp, champion = self._current.get(name, (None, None))
        return champion if champion and stamp == _stamp(champion.project.folder, "registry.json") else None


def _load(project: Project, version: int, _: Stamp) -> Champion:
    """The stamp tells a version from one of the same number in a workspace that was deleted and made again."""
    model = load_model(project.path_of(version))
    with suppress(BadInput):  # a request will name the cause
        model.current_builder(database_seconds=DATABASE_SECONDS).digest()
    return Champion(project, model)


def _stamp(folder: Path, name: str) -> Stamp:
    try:
        status = os.stat(f"{folder}/{name}")  # noqa: PTH116 - once a request, and a Path takes longer than the call
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
