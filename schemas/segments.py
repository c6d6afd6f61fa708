"""What `crispflow segment` finds."""

from typing import Literal

from pydantic import Field

from .findings import Finding
from .profile import Histogram
from .record import Record

Distance = Literal["euclidean", "cosine", "gower"]
Structure = Literal["clear", "weak", "none"]


class Segment(Record):
    segment: int  # from 1, largest first
    rows: int
    description: str
    outcome: str | None = None  # how the target falls in it


class Trait(Record):
    """What is typical of one column among some rows."""

    typical: str  # the median, or the commonest level
    detail: str  # the range of 8 rows in 10, or that level's share
    lean: float = 0  # from -1 to 1: how far below or above the other rows, or how much commoner the level is


class Portrait(Record):
    """One column across the segments."""

    column: str
    overall: Trait
    traits: tuple[Trait, ...]


class LeftOut(Record):
    column: str
    reason: str  # completes "Left out ..."


class SegmentMap(Record):
    """A sample of the rows in two dimensions."""

    across: str
    up: str
    is_projection: bool  # else the two are columns, in their own units
    points: tuple[tuple[tuple[float, float], ...], ...]  # for each segment


class Segmentation(Record):
    name: str
    source: str
    rows: int
    k: int
    method: Literal["kmeans", "kmedoids"]
    distance: Distance
    seed: int
    structure: Structure
    summary: str
    silhouette: float
    silhouettes: tuple[tuple[int, float], ...]  # for each k that was tried
    segments: tuple[Segment, ...]
    inputs: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    outliers: int
    blank_rows: int  # with no value in any input
    target: str | None
    outcome: str | None  # how the target falls in the whole table
    portraits: tuple[Portrait, ...]  # of the columns that differ most between segments
    findings: tuple[Finding, ...]
    # Single rows, for the local report only. With one number column it is each segment's histogram.
    map: SegmentMap | tuple[Histogram, ...] = Field(exclude=True, repr=False)
    assignments: str = ""
    report: str = ""

    def left_out_by_reason(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for entry in self.left_out:
            names.setdefault(entry.reason, []).append(entry.column)
        return names
