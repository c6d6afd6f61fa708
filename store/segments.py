"""A project's segmentations, each in a numbered folder that is never changed afterwards."""

from pathlib import Path

import pandas as pd

from ..tables import write_table
from .files import unfinished, write_durably
from .project import Project

ASSIGNMENTS, REPORT = "assignments.csv", "report.html"


def write_segments(project: Project, assignments: pd.DataFrame, report: str) -> tuple[Path, Path]:
    """Returns the paths of the two files, which appear together or not at all."""
    with project.locked():
        parent, draft = project.folder / "segments", unfinished(project.folder / "segments")
        draft.mkdir()
        write_table([assignments], draft / ASSIGNMENTS)
        write_durably(draft / REPORT, report)
        parent.mkdir(exist_ok=True)
        latest = max((int(path.name) for path in parent.iterdir() if path.name.isdecimal()), default=0)
        folder = draft.rename(parent / str(latest + 1))
    return folder / ASSIGNMENTS, folder / REPORT
