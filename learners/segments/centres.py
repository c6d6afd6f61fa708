"""Finding k centres among points, and the nearest centre of a point with gaps."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus

from ...schemas.segments import Distance

STARTS = 10
MEDOID_STARTS = 4
CONTENDERS = 400  # points that a start may swap in as medoids


def means(points: np.ndarray, k: int, seed: int) -> np.ndarray:
    """k-means: the tightest of several starts."""
    return _k_means(points, n_clusters=k, n_init=STARTS, random_state=seed)


def means_from(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    return _k_means(points, n_clusters=len(centres), init=centres)


def _k_means(points: np.ndarray, **settings: Any) -> np.ndarray:
    return KMeans(**settings).fit(points).cluster_centers_


def medoids(points: np.ndarray, pairs: np.ndarray, k: int, seed: int) -> np.ndarray:
    """k-medoids, given the distance of all pairs: the tightest of several starts."""
    random = np.random.RandomState(seed)
    found = [
        _settle(pairs, kmeans_plusplus(points, k, random_state=random)[1], random.permutation(len(pairs))[:CONTENDERS])
        for _ in range(MEDOID_STARTS)
    ]
    return points[min(found, key=lambda chosen: pairs[chosen].min(axis=0).sum())]


def _settle(pairs: np.ndarray, chosen: np.ndarray, contenders: np.ndarray) -> np.ndarray:
    """Swap each medoid in turn for the contender that would serve best in its place, until none changes."""
    contenders = np.append(chosen, contenders)
    reach, chosen = pairs[contenders], np.arange(len(chosen))
    while True:  # each swap lowers the total distance, so this ends
        before = chosen.copy()
        for place in range(len(chosen)):
            costs = np.minimum(reach, reach[np.delete(chosen, place)].min(axis=0)).sum(axis=1)
            if costs.min() < costs[chosen[place]]:
                chosen[place] = costs.argmin()
        if (chosen == before).all():
            return contenders[chosen]


def nearest(points: np.ndarray, centres: np.ndarray, distance: Distance) -> np.ndarray:
    """Each point's centre, judged on the coordinates that the point has."""
    if distance == "gower":
        return np.argmin([np.nansum(np.abs(points - centre), axis=1) for centre in centres], axis=0)
    return _remoteness(points, centres, distance).argmin(axis=1)


def _remoteness(points: np.ndarray, centres: np.ndarray, distance: Distance) -> np.ndarray:
    """Points x centres: a figure that orders each point's centres as the distance does."""
    products, squares = np.nan_to_num(points) @ centres.T, ~np.isnan(points) @ (centres**2).T
    return -products / np.sqrt(np.maximum(squares, 1e-30)) if distance == "cosine" else squares - 2 * products


def directions(points: np.ndarray) -> np.ndarray:
    """Each point at a length of 1, unless it is all zeros."""
    return points / np.sqrt(np.maximum(np.nansum(points**2, axis=1, keepdims=True), 1e-30))


def fill_gaps(points: np.ndarray, blocks: list[slice], distance: Distance, random: np.random.Generator) -> np.ndarray:
    """Fill each gap from the most similar point that has the column. An average would pile up as a false segment."""
    gaps = np.isnan(points)
    takers = np.flatnonzero(gaps.any(axis=1))
    gappy = [(block, blank) for block in blocks if (blank := gaps[:, block.start]).any()]
    filled = np.nan_to_num(points)
    for block, blank in gappy:
        if not blank.all():
            filled[blank, block] = filled[random.choice(np.flatnonzero(~blank), blank.sum()), block]
    remoteness = _remoteness(points[takers], filled, distance)
    remoteness += random.uniform(0, 1e-9, remoteness.shape)  # or every tie would go to one donor
    for block, blank in gappy:
        filled[blank, block] = filled[np.where(blank, np.inf, remoteness[blank[takers]]).argmin(axis=1), block]
    return directions(filled) if distance == "cosine" else filled
