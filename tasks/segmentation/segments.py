"""From columns to stored, described segments."""

from typing import get_args

import numpy as np
import pandas as pd

from ...learners.segments import Segmenter
from ...report.segments import segments_html
from ...schemas.errors import BadInput
from ...schemas.segments import Distance, LeftOut, Segment, Segmentation
from ...store import Project
from ...store.segments import write_segments
from .columns import Columns
from .maps import draw_map
from .portraits import outcome, portray

MOST_SEGMENTS = 50
SUMMARIES = {
    "clear": "The rows fall into {k} groups that stand apart from one another.",
    "weak": "The {k} segments differ, but some run into one another, so rows near a border could belong to either.",
    "none": (
        "There is no real structure: the rows do not fall into separate groups. "
        "The {k} segments are only a way of slicing the table, and others would do as well."
    ),
}
NO_SIGN = "for showing no sign of groups"


def check_request(k: int | None, distance: str | None) -> None:
    if k is not None and not (isinstance(k, int) and 2 <= k <= MOST_SEGMENTS):
        raise BadInput(f"k must be a whole number from 2 to {MOST_SEGMENTS}, not {k}. Leave it out to have it chosen.")
    if distance not in (None, *get_args(Distance)):
        raise BadInput(f"There is no distance '{distance}'. Choose one of {', '.join(get_args(Distance))}.")


def find_segments(columns: Columns, k: int | None = None, distance: Distance | None = None, seed: int = 0) -> Segmenter:
    return Segmenter(k, distance, columns.keep, seed).fit(columns.inputs)


def describe_segments(name: str, columns: Columns, segmenter: Segmenter) -> Segmentation:
    labels, target = segmenter.labels_, columns.target
    used = dict.fromkeys(axis.name for axis in segmenter.axes_)
    descriptions, portraits = portray(columns.inputs, used, labels)
    return Segmentation(
        name=name,
        source=columns.source,
        rows=len(labels),
        k=len(descriptions),
        method="kmedoids" if segmenter.distance_ == "gower" else "kmeans",
        distance=segmenter.distance_,
        seed=segmenter.seed,
        structure=segmenter.structure_,
        summary=SUMMARIES[segmenter.structure_].format(k=len(descriptions)),
        silhouette=segmenter.silhouette_,
        silhouettes=tuple((trial.k, trial.silhouette) for trial in segmenter.trials_),
        segments=tuple(
            Segment(
                segment=label + 1,
                rows=int((labels == label).sum()),
                description=description,
                outcome=None if target is None else outcome(target, labels == label),
            )
            for label, description in enumerate(descriptions)
        ),
        inputs=tuple(used),
        left_out=(
            *(LeftOut(column=column, reason=NO_SIGN) for column in columns.inputs.columns if column not in used),
            *columns.left_out,
        ),
        outliers=int(segmenter.outliers_.sum()),
        blank_rows=int(segmenter.blank_.sum()),
        target=None if target is None else str(target.name),
        outcome=None if target is None else outcome(target, np.ones(len(labels), bool)),
        portraits=tuple(portraits),
        findings=columns.findings,
        map=draw_map(segmenter, columns.inputs),
    )


def store_segments(project: Project, result: Segmentation, columns: Columns, segmenter: Segmenter) -> Segmentation:
    """Write the assignments and the report. Returns the result with their paths."""
    ids = columns.ids.rename(columns=lambda name: f"input_{name}" if name in ("row", "segment") else name)
    numbers = pd.DataFrame({"row": columns.rows})
    table = pd.concat([numbers, ids], axis=1).assign(segment=segmenter.labels_ + 1)
    assignments, report = write_segments(project, table, segments_html(result))
    return result.model_copy(update={"assignments": str(assignments), "report": str(report)})
