"""Where scores and monitoring results are kept, and which batches have been dealt with."""

from pathlib import Path

from ..schemas.monitoring import MonitorResult
from .files import clear_unfinished, unfinished, write_durably, writing_to
from .project import Project

DIGEST_LETTERS = 12


def score_path(project: Project, stem: str, digest: str) -> Path:
    folder = project.folder / "scores"
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
    return folder / f"{stem}-{digest[:DIGEST_LETTERS]}.csv"


def was_scored(project: Project, digest: str) -> bool:
    """The score file, or the note of its rejection, is the record: no second write can fall out of step with it."""
    return any(not path.name.startswith(".") for path in project.folder.glob(f"scores/*-{digest[:DIGEST_LETTERS]}.*"))


def note_rejection(scores: Path, reason: str) -> None:
    with writing_to(scores.parent):
        write_durably(scores.with_suffix(".rejected.txt"), reason + "\n")


def was_monitored(project: Project, digest: str) -> bool:
    return any(project.folder.glob(f"monitoring/[0-9]*-{digest[:DIGEST_LETTERS]}"))


def monitoring_history(project: Project) -> list[MonitorResult]:
    results = (
        MonitorResult.model_validate_json(path.read_bytes())
        for path in project.folder.glob("monitoring/[0-9]*/result.json")
    )
    return sorted(results, key=lambda result: result.number)


def monitoring_report(project: Project, number: int, digest: str) -> Path:
    return project.folder / "monitoring" / f"{number:04}-{digest[:DIGEST_LETTERS]}" / "report.html"


def store_monitoring(result: MonitorResult, html: str) -> None:
    """Under the project's lock."""
    folder = Path(result.report).parent
    clear_unfinished(folder.parent)
    unfinished(folder).mkdir(parents=True)
    write_durably(unfinished(folder) / "result.json", result.model_dump_json(indent=1))
    write_durably(unfinished(folder) / "report.html", html)
    unfinished(folder).rename(folder)
