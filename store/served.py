"""What the HTTP API has scored: a file of JSON Lines for each day and version, which monitoring reads as a batch."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from .files import names_in
from .project import Project

KEPT_DAYS = 30
NAME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)-v(?P<version>\d+)\.jsonl")


@dataclass(frozen=True, order=True)
class ServedDay:
    day: date  # in UTC
    version: int
    path: Path


def served_days(project: Project) -> list[ServedDay]:
    """Oldest first."""
    folder = project.folder / "served"
    names = filter(None, map(NAME.fullmatch, names_in(folder)))
    return sorted(ServedDay(date.fromisoformat(name["day"]), int(name["version"]), folder / name[0]) for name in names)


def finished_days(project: Project) -> list[ServedDay]:
    """Those to which no more rows will be added, and whose version is still there to check them with."""
    today, versions = datetime.now(UTC).date(), project.versions()
    forget_old(project, today)
    return [served for served in served_days(project) if served.day < today and served.version in versions]


def forget_old(project: Project, today: date) -> None:
    for served in served_days(project):
        if today - served.day > timedelta(KEPT_DAYS):
            served.path.unlink(missing_ok=True)


def record(project: Project, version: int, rows: Iterable[Mapping[str, Any]], now: datetime) -> None:
    """One write that appends, so that the rows of several threads or servers never mix."""
    path = project.folder / "served" / f"{now:%Y-%m-%d}-v{version}.jsonl"
    lines = b"".join(to_json(row, inf_nan_mode="strings") + b"\n" for row in rows)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        forget_old(project, now.date())
    with path.open("ab", buffering=0) as file:
        if (written := file.write(lines)) < len(lines):  # half a line would spoil the day
            os.ftruncate(file.fileno(), file.tell() - written)
            raise OSError("the disk is full")
