"""Each group's share of the answers and of the mistakes, and how well an input tells the groups apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..schemas.fairness import LEAST_GROUP_ROWS, UNKNOWN, GroupFigures
from ..schemas.monitoring import FALSE_ALARMS
from ..schemas.record import Estimate
from .outcome import Outcome
from .uncertainty import ERROR_RATE, clusters_of, sample_mean, weights_or_ones


@dataclass(frozen=True, eq=False)
class _Cases:
    """Means follow the weights. Intervals follow the rows that were seen, and rows of one key count as one draw."""

    weight: np.ndarray
    clusters: np.ndarray

    def mean(self, values: np.ndarray, among: np.ndarray) -> Estimate:
        if not self.weight[among].sum():
            return UNKNOWN
        mean = sample_mean(values[among], self.weight[among], self.clusters[among])
        if np.isinf(mean.margin):
            return Estimate(value=mean.value)
        return Estimate(value=mean.value, low=mean.value - mean.margin, high=mean.value + mean.margin)

    def share(self, marked: np.ndarray, among: np.ndarray, error_rate: float = ERROR_RATE) -> Estimate:
        """With Wilson's interval, on as many independent rows as would be as precise."""
        if not self.weight[among].sum():
            return UNKNOWN
        share, variance, draws = sample_mean(marked[among], self.weight[among], self.clusters[among])
        rows = min(share * (1 - share) / variance, among.sum()) if variance > 1e-20 else draws
        z = ndtri(1 - error_rate / 2)
        middle, margin = share + z**2 / 2 / rows, z * np.sqrt(share * (1 - share) / rows + (z / 2 / rows) ** 2)
        low, high = np.array([middle - margin, middle + margin]) / (1 + z**2 / rows)
        return Estimate(value=share, low=np.clip(low, 0, share), high=np.clip(high, share, 1))


def group_figures(
    column: str,
    codes: np.ndarray,
    labels: Sequence[str],
    outcome: Outcome,
    favourable: int | None,
    keys: np.ndarray | None = None,
    known: np.ndarray | None = None,
    least_rows: int = LEAST_GROUP_ROWS,
    columns: int = 1,
) -> list[GroupFigures]:
    """`codes` are each row's place in `labels`. `known` marks the rows whose mistakes count: by default, all.

    A group gets its shares of the answers from `least_rows`. `columns` is how many are audited beside each other.
    """
    rows = np.bincount(codes, minlength=len(labels))
    cases = _Cases(weights_or_ones(outcome.weight, len(codes)), clusters_of(keys, len(codes)))
    figures: dict[int, dict[str, Any]] = {}
    for code in np.flatnonzero(rows >= least_rows).tolist():
        inside = codes == code
        figures[code] = {}
        if outcome.kind.has_positive:
            figures[code]["flagged"] = cases.share(outcome.predicted == 1, inside)
        if favourable is not None:
            figures[code]["favoured"] = cases.share(outcome.predicted == favourable, inside)
        if (settled := inside if known is None else inside & known).sum() >= LEAST_GROUP_ROWS:
            figures[code] |= _mistakes(outcome, favourable, cases, settled)
    judged = (rows >= LEAST_GROUP_ROWS).tolist()
    references = [code for code in figures if judged[code]]
    if favourable is not None and references and len(figures) > 1:
        ratios = _impact_ratios(outcome.predicted == favourable, codes, list(figures), references, cases, columns)
        figures = {code: found | ratios[code] for code, found in figures.items()}
    return [
        GroupFigures(column=column, group=label, rows=rows[code], judged=judged[code], **figures.get(code, {}))
        for code, label in enumerate(labels)
    ]


def _impact_ratios(
    favoured: np.ndarray, codes: np.ndarray, compared: list[int], references: list[int], cases: _Cases, columns: int
) -> dict[int, dict[str, Any]]:
    """Any of `references` could have come out best, so chance is allowed for in every pair of groups."""
    error_rate = ERROR_RATE / (columns * len(references) * (len(compared) - 1))
    shares = {code: cases.share(favoured, codes == code) for code in compared}
    wide = {code: cases.share(favoured, codes == code, error_rate) for code in compared}
    best = max((shares[code] for code in references), key=lambda share: share.value or 0)
    if not best.value:
        return {code: {} for code in compared}
    at_best = {code: min(_ratio(wide[code], wide[other]).high or np.inf for other in references) for code in compared}
    ratios = {}
    for code, share in shares.items():
        # The highest of many shares is partly luck, which the share of all the leading groups together is not.
        leading = [other for other in references if other != code and at_best[other] >= 1]
        pooled = best if share is best else cases.share(favoured, np.isin(codes, leading))
        ratio = _ratio(share, best)
        ratios[code] = {
            "impact_ratio": ratio,
            "pooled_ratio": _ratio(share, pooled) if pooled.value else ratio,
            "impact_ratio_at_best": at_best[code],
        }
    return ratios


def _mistakes(outcome: Outcome, favourable: int | None, cases: _Cases, among: np.ndarray) -> dict[str, Any]:
    actual, predicted, kind = outcome.actual, outcome.predicted, outcome.kind
    if not kind.has_classes:
        return {
            "error": cases.mean(np.abs(actual - predicted), among),
            "predicted": cases.mean(predicted, among).value,
            "actual": cases.mean(actual, among).value,
            "calibration": cases.mean(actual - predicted, among),
        }
    figures: dict[str, Any] = {"error": cases.share(actual != predicted, among)}
    if kind.has_positive:
        figures["false_positive_rate"] = cases.share(predicted == 1, among & (actual == 0))
        figures["false_negative_rate"] = cases.share(predicted == 0, among & (actual == 1))
    if (about := 1 if kind.has_positive else favourable) is not None:
        said, happened = cases.mean(outcome.outputs[:, about], among).value, cases.share(actual == about, among)
        if said is not None:
            gap = Estimate(**{name: share - said for name, share in happened})
            figures |= {"predicted": said, "actual": happened.value, "calibration": gap}
    return figures


def _ratio(share: Estimate, best: Estimate) -> Estimate:
    """The interval joins those of the two shares on a log scale, by the method of variance estimates recovery."""
    if share.value is None or not best.value:
        return UNKNOWN
    if share is best:
        return Estimate(value=1, low=1, high=1)
    if share.value == 0:
        return Estimate(value=0, low=0, high=(share.high or 0) / (best.low or best.value))
    ours, theirs = (np.log(np.array([one.low, one.high], float) / one.value) for one in (share, best))
    ratio, (down, up) = share.value / best.value, np.hypot(ours, theirs[::-1])
    return Estimate(value=ratio, low=ratio * np.exp(-down), high=ratio * np.exp(up))


def best_told(bands: np.ndarray, groups: np.ndarray, half: np.ndarray, inputs: int = 1) -> tuple[int, float]:
    """The group that an input's bands tell best from the others, and the ROC AUC with which they do.

    Each `half` of the rows is ranked by the other's rates, or an input with many levels would seem to tell any group.
    What chance could give to one of so many `inputs`, by the Mann-Whitney test, counts as 0.5.
    """
    shape = (2, bands.max() + 1, groups.max() + 1)
    inside = np.bincount(np.ravel_multi_index((half, bands, groups), shape), minlength=np.prod(shape)).reshape(shape)
    rows, sizes = inside.sum(axis=2, keepdims=True), inside.sum(axis=(0, 1))
    rates = (inside + sizes / len(groups)) / (rows + 1)
    order = np.argsort(rates[::-1], axis=1, kind="stable")
    members, others = (np.take_along_axis(counts, order, axis=1) for counts in (inside, rows - inside))
    pairs = (members.sum(axis=1) * others.sum(axis=1)).sum(axis=0)
    area = (members * (others.cumsum(axis=1) - others / 2)).sum(axis=(0, 1)) / np.maximum(pairs, 1)
    smaller = np.minimum(sizes, len(groups) - sizes)
    standard_error = np.sqrt(len(groups) / np.maximum(12 * sizes * (len(groups) - sizes), 1))
    margin = ndtri(1 - FALSE_ALARMS / (inputs * len(sizes))) * standard_error
    area = np.where((smaller >= LEAST_GROUP_ROWS) & (area - 0.5 > margin), area, 0.5)
    return int(area.argmax()), float(area.max())
