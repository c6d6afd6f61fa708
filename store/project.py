"""One project's folder in a workspace."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self

from filelock import FileLock

from ..schemas.errors import BadInput, did_you_mean
from ..schemas.results import RunResult
from .files import clear_unfinished, move, unfinished, write_durably, writing_to
from .manifest import MANIFEST, read_manifest, read_verified
from .registry import Registry

DEFAULT_WORKSPACE = "crispflow-runs"
VERSION = re.compile(r"v([1-9]\d*)")
LONGEST_NAME = 255  # bytes


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def at(cls, workspace: str | Path, name: str) -> Self:
        return cls(_expanded(workspace) / name)

    @classmethod
    def find(cls, workspace: str | Path, name: str | None = None) -> Self:
        """The named project, or the workspace's only one."""
        root = _expanded(workspace)
        if cls(root).exists() and name in (None, root.name):
            return cls(root)
        names = sorted(path.name for path in root.glob("*") if cls(path).versions())
        if not names:
            raise BadInput(f"There is no stored model in {root}. Run `crispflow run` first, or give --workspace.")
        if name is None and len(names) > 1:
            raise BadInput(f"{root} holds several projects: {', '.join(names)}. Choose one with --name.")
        if name is not None and name not in names:
            hint = did_you_mean(name, names) or f" It holds {', '.join(names)}."
            raise BadInput(f"There is no project '{name}' in {root}.{hint}")
        return cls(root / (name or names[0]))

    @property
    def name(self) -> str:
        return self.folder.absolute().name

    def exists(self) -> bool:
        """Folders named like versions do not prove it: a workspace may hold a project named v1."""
        return any((self.path_of(version) / MANIFEST).exists() for version in self.versions())

    def path_of(self, version: int) -> Path:
        return self.folder / f"v{version}"

    def report_of(self, version: int) -> Path:
        return self.path_of(version) / "report.html"

    def versions(self) -> list[int]:
        return sorted(int(match[1]) for path in self.folder.glob("v*/") if (match := VERSION.fullmatch(path.name)))

    def registry(self) -> Registry:
        path = self.folder / "registry.json"
        try:
            return Registry.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return Registry()
        except (OSError, ValueError):
            raise BadInput(
                f"{path} cannot be read. Restore it from a copy, "
                "or delete it and choose a champion with `crispflow promote`."
            ) from None

    def result(self, version: int) -> RunResult:
        folder = self.path_of(version)
        return RunResult.model_validate_json(read_verified(folder, read_manifest(folder), "result.json"))

    def resolve(self, version: int | str | None) -> int:
        """A version's number, from a number, "latest", or None for the champion."""
        versions, word = self.versions(), str(version or "champion").lower()
        if word == "champion":
            if (champion := self.registry().champion) is None:
                raise BadInput(
                    f"{self.name} has no champion: no version has been promoted. Use another with --model latest, "
                    "or promote one with `crispflow promote`."
                )
            if champion not in versions:
                raise BadInput(
                    f"{self.folder / 'registry.json'} names version {champion} as the champion, and there is no such "
                    "version. Restore its folder, or choose another with `crispflow promote`."
                )
            return champion
        if word == "latest" and versions:
            return versions[-1]
        if word.removeprefix("v") not in map(str, versions):
            raise BadInput(f"{self.name} has no version {version}. Its versions are {', '.join(map(str, versions))}.")
        return int(word.removeprefix("v"))

    def repeat_of(self, fingerprint: str, brief_digest: str) -> int | None:
        """An earlier version from the same data and brief, unless its run was killed before it was recorded.

        Another release may make a better model of them, but an upgrade must not undo a rollback.
        """
        history = self.registry().history
        is_held = bool(history) and history[-1].action == "rollback"
        for version in sorted({entry.version for entry in history}):
            with suppress(BadInput):
                manifest = read_manifest(self.path_of(version))
                is_alike = is_held or manifest.libraries.get("crispflow") == metadata.version("crispflow")
                if is_alike and (manifest.fingerprint, manifest.brief_digest) == (fingerprint, brief_digest):
                    return version
        return None

    def check_writable(self) -> None:
        with writing_to(self.folder):
            nearest = next(path for path in (self.folder, *self.folder.absolute().parents) if path.exists())
            if any(len(os.fsencode(part)) > LONGEST_NAME for part in self.folder.parts):
                raise OSError("a name in that path is too long")
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise BadInput(
                f"Cannot store anything in {self.folder}: {nearest} is not a folder you can write to. "
                "Choose another --workspace."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time. The system frees the lock of a process that dies."""
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                clear_unfinished(self.folder)
                try:
                    yield
                finally:
                    clear_unfinished(self.folder)

    def next_version(self) -> int:
        return max([0, *self.versions(), *(entry.version for entry in self.registry().history)]) + 1

    def keep_note(self, version: int, note: str) -> None:
        with self.locked():
            registry = self.registry()
            self.commit(registry.model_copy(update={"notes": {**registry.notes, version: note}}))

    def commit(self, registry: Registry, new_version: int | None = None) -> None:
        """Under the lock. All writing comes before the first rename, and the champion changes with the last."""
        path = self.folder / "registry.json"
        write_durably(unfinished(path), registry.model_dump_json(indent=2))
        if new_version is not None:
            move(unfinished(self.path_of(new_version)), self.path_of(new_version))
        move(unfinished(path), path)


def _expanded(workspace: str | Path) -> Path:
    try:
        return Path(workspace).expanduser()
    except RuntimeError:
        raise BadInput(f"{workspace} starts with the home of a user who is not known here. Write it out.") from None


def version_folder(path: str | Path, version: int | str | None) -> Path:
    path = _expanded(path)
    if (path / MANIFEST).exists() or (VERSION.fullmatch(path.name) and not any(path.glob("*/"))):
        return path
    project = Project.find(path)
    return project.path_of(project.resolve(version))
