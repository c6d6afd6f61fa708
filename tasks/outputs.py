"""The one rule for outputs: a command replaces only its own file, unchanged, and none that it reads."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..schemas.brief import Brief
from ..schemas.errors import BadInput
from ..tables import list_files


@dataclass(frozen=True)
class Output:
    """The workspace keeps a hash of what each command last wrote at each path."""

    path: Path
    command: str
    workspace: Path
    looks_ours: Callable[[Path], bool] = lambda _: False  # judges a file of which this workspace has no hash

    def check(self, sources: Iterable[str]) -> None:
        """Refuse to lose a file. `sources` are what the command reads."""
        if self.path.is_file() and any(map(self._is_read_by, sources)):
            raise BadInput(f"{self.path} is one of the files being read, and would be lost. Give another --output.")
        if not self.may_replace():
            raise BadInput(
                f"{self.path} is not as `crispflow {self.command}` left it, and what it holds would be lost. "
                "Give another --output, or delete the file first."
            )

    def may_replace(self) -> bool:
        if not self.path.is_file() or not self.path.stat().st_size:
            return True
        if not self._record.is_file():
            return self.looks_ours(self.path)
        return self._record.read_text(encoding="utf-8") == self._stamp(self.path)

    def note(self, draft: Path | None = None) -> None:
        """Remember the file as it is now, or the `draft` that is about to take its place."""
        with suppress(OSError):  # a workspace that can only be read still scores
            self._record.parent.mkdir(parents=True, exist_ok=True)
            self._record.write_text(self._stamp(draft or self.path), encoding="utf-8")

    def remove(self) -> None:
        if self.may_replace():
            self.path.unlink(missing_ok=True)
            self._record.unlink(missing_ok=True)

    @property
    def _record(self) -> Path:
        return self.workspace / ".outputs" / hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()

    def _stamp(self, path: Path) -> str:
        with path.open("rb") as file:
            return f"{self.command} {hashlib.file_digest(file, 'sha256').hexdigest()}"

    def _is_read_by(self, source: str) -> bool:
        with suppress(BadInput):  # a stored source may need a variable that is not set here
            return any(map(self.path.samefile, list_files(source)))
        return False


def sources_of(brief: Brief) -> list[str]:
    """Every file, glob or URL that a brief reads."""
    named = (brief.data.source, brief.data.validation, *(table.source for table in brief.tables.values()))
    return [source for source in named if source]
