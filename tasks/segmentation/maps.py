"""A sample of the rows in the two dimensions that show the segments best."""

import numpy as np
import pandas as pd

from ...learners.segments import Segmenter
from ...learners.segments.axes import NumberAxis
from ...measures.histogram import histogram
from ...schemas.profile import Histogram
from ...schemas.segments import SegmentMap

MOST_POINTS = 1500
JITTER = 0.015  # of a projection's extent, so that rows with the same levels do not hide each other


def draw_map(segmenter: Segmenter, inputs: pd.DataFrame) -> SegmentMap | tuple[Histogram, ...]:
    rows = segmenter.sample_[:MOST_POINTS]
    labels, k = segmenter.labels_[rows], len(segmenter.centres_)
    axes = segmenter.axes_
    is_projection = len(axes) > 2 or not all(isinstance(axis, NumberAxis) for axis in axes)
    if len(axes) == 1 and not is_projection:
        return _histograms(axes[0].read(inputs.iloc[rows]), labels, k)
    random = np.random.default_rng(segmenter.seed)
    if is_projection:
        titles = ["First blend of the columns", "Second blend of the columns"]
        places = _project(segmenter.points_[:MOST_POINTS], segmenter.centres_)
        if not all(isinstance(axis, NumberAxis) for axis in axes):
            places += random.normal(0, JITTER * np.ptp(places), places.shape)
    else:
        titles = [axis.name for axis in axes]
        places = np.column_stack([axis.read(inputs.iloc[rows]) for axis in axes])
    known = ~np.isnan(places).any(axis=1)
    points = tuple(tuple((x, y) for x, y in places[known & (labels == segment)].tolist()) for segment in range(k))
    return SegmentMap(across=titles[0], up=titles[1], is_projection=is_projection, points=points)


def _histograms(values: np.ndarray, labels: np.ndarray, k: int) -> tuple[Histogram, ...]:
    whole = histogram(values)
    edges = whole.edges if whole else (values[0], values[0] + 1)
    counts = (np.histogram(values[labels == segment], edges)[0] for segment in range(k))
    return tuple(Histogram(edges=edges, counts=rows.tolist()) for rows in counts)


def _project(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Onto the plane in which the centres differ most. With two centres, the rows' own spread gives the second axis."""
    centred, spokes = points - points.mean(axis=0), centres - centres.mean(axis=0)
    directions = np.linalg.svd(spokes, full_matrices=False).Vh[: min(2, len(centres) - 1)]
    places = centred @ directions.T
    if len(directions) == 2:
        return places
    rest = np.linalg.svd(centred - places @ directions, full_matrices=False)
    return np.column_stack([places, rest.U[:, 0] * rest.S[0]])
