"""Whether training rows with gaps are kept, and what deleting them costs."""

import numpy as np
import pandas as pd

from ...schemas.brief import Missing
from ...schemas.contract import Target
from ...schemas.results import Deletion

NEGLIGIBLE_SHARE = 0.01
LARGEST_SHARE = 0.05
LARGEST_SHARE_DIFFERENCE = 0.10
LARGEST_DEVIATIONS = 0.2
COLUMNS_LISTED = 20
Z = 1.96


def weigh_deletion(gaps: pd.DataFrame, y: np.ndarray, target: Target) -> tuple[Deletion | None, Missing, str]:
    """What listwise deletion costs on these rows, what `auto` does, and why."""
    lost = np.any(gaps.to_numpy(), axis=1)
    if not lost.any():
        return None, "impute", "No development row has a gap in a column of the table."
    outcomes = target.kind.as_outputs(y)
    with_gaps, without = outcomes[lost], outcomes[~lost] if not lost.all() else outcomes
    difference = with_gaps.mean(axis=0) - without.mean(axis=0)
    margin = Z * outcomes.std(axis=0) * np.sqrt(1 / len(with_gaps) + 1 / len(without))
    shown = target.kind.largest(difference)
    by_column = gaps.sum().sort_values(ascending=False, kind="stable").head(COLUMNS_LISTED)
    deletion = Deletion(
        rows=len(with_gaps),
        share=float(lost.mean()),
        by_column=tuple((str(name), int(rows)) for name, rows in by_column.items() if rows),
        label=target.kind.label(target.labels, shown),
        with_gaps=float(with_gaps[:, shown].mean()),
        without_gaps=None if lost.all() else float(without[:, shown].mean()),
        biased=bool(abs(difference[shown]) > margin[shown]),
    )
    tolerance = target.kind.choose(LARGEST_SHARE_DIFFERENCE, LARGEST_DEVIATIONS) * target.kind.unit(y)
    class_loses_much = bool(target.labels) and bool(
        np.any(with_gaps.sum(axis=0) > LARGEST_SHARE * outcomes.sum(axis=0))
    )
    alike = bool(np.all(np.abs(difference) + margin <= tolerance))
    if not class_loses_much and deletion.share <= NEGLIGIBLE_SHARE:
        return deletion, "listwise", "They are too few to matter."
    if not class_loses_much and deletion.share <= LARGEST_SHARE and alike:
        return deletion, "listwise", "They are few, and their target is like that of the rest."
    if deletion.biased:
        return deletion, "impute", f"Deleting them would bias the model: {contrast(deletion, target)}."
    if class_loses_much or deletion.share > LARGEST_SHARE:
        return deletion, "impute", f"Deleting them would lose over {LARGEST_SHARE:.0%} of the rows or of a class."
    return deletion, "impute", "They are too few to show that their target is like that of the rest."


def contrast(deletion: Deletion, target: Target) -> str:
    if deletion.label is None:
        there, rest = (f"{mean or 0:,.4g}" for mean in (deletion.with_gaps, deletion.without_gaps))
        return f"among development rows with a gap {target.name} averages {there}, against {rest} in the rest"
    return (
        f"{deletion.with_gaps:.1%} of the development rows with a gap are '{deletion.label}', "
        f"against {deletion.without_gaps or 0:.1%} of the rest"
    )
