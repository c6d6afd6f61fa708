"""Where scores and monitoring results are kept."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..schemas.monitoring import RECENT_CHECKS, MonitorResult
from .files import clear_unfinished, move, names_in, plain_name, unfinished, write_durably, writing_to
from .project import Project

DIGEST_LETTERS = 12
REJECTED = ".rejected.txt"
SCORES = re.compile(rf"(?!\.).*-(?P<digest>[0-9a-f]{{{DIGEST_LETTERS}}})(?P<ending>\.csv|{REJECTED})")
CHECK = re.compile(r"(?P<number>\d+)-(?P<digest>\w+)")


def score_path(project: Project, batch: str, digest: str, ending: str = ".csv") -> Path:
    """Only the champion's scores of a whole batch end in .csv straight after the digest."""
    folder = project.folder / "scores"
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
    return folder / f"{plain_name(Path(batch.removesuffix('.gz')).stem)}-{digest}{ending}"


def scored_digests(project: Project) -> set[str]:
    return {name["digest"] for name in _named(project.folder / "scores", SCORES)}


def checked_digests(project: Project) -> set[str]:
    return {name["digest"] for name in _named(project.folder / "monitoring", CHECK)}


class Checks:
    """A project's monitoring results, by their folders' names. Only the recent ones are read."""

    def __init__(self, project: Project) -> None:
        self.folder = project.folder / "monitoring"
        self.names = sorted(_named(self.folder, CHECK), key=lambda name: int(name["number"]))

    @property
    def next_number(self) -> int:
        return int(self.names[-1]["number"]) + 1 if self.names else 1

    def recent(self) -> list[MonitorResult]:
        """Oldest first."""
        return [result for name in self.names[-RECENT_CHECKS:] if (result := self._read(name[0]))]

    def up_to(self, last: MonitorResult) -> list[MonitorResult]:
        return [*(result for result in self.recent() if result.number < last.number), last][-RECENT_CHECKS:]

    def of(self, digest: str) -> MonitorResult | None:
        return next((self._read(name[0]) for name in self.names if name["digest"] == digest), None)

    def next_report(self, digest: str) -> Path:
        return self.folder / f"{self.next_number:04}-{digest}" / "report.html"

    def store(self, result: MonitorResult, html: str) -> None:
        """Under the project's lock."""
        folder = Path(result.report).parent
        clear_unfinished(self.folder)
        unfinished(folder).mkdir(parents=True)
        write_durably(unfinished(folder) / "result.json", result.model_dump_json(indent=1))
        write_durably(unfinished(folder) / "report.html", html)
        move(unfinished(folder), folder)

    def _read(self, name: str) -> MonitorResult | None:
        """A damaged result leaves a gap in the trend, and stops no later check."""
        try:
            return MonitorResult.model_validate_json((self.folder / name / "result.json").read_bytes())
        except (OSError, ValueError):
            return None


def _named(folder: Path, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    return filter(None, map(pattern.fullmatch, names_in(folder)))
