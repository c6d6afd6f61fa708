"""The summaries of events that the folds may choose from. The target has no say here."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...schemas.brief import Brief
from ...schemas.building import Summary
from ...schemas.contract import Contract
from ...schemas.findings import Code, Finding
from ...selection.summaries import affordable_sample
from ...tables import find_column
from ..data_understanding import Understanding

ALIKE = 0.98  # the rank correlation from which the plainer of two summaries speaks for both


def optional_summaries(brief: Brief, contract: Contract) -> dict[str, Summary]:
    """Those among the inputs that the brief does not name."""
    asked = (*brief.data.keep, *brief.modelling.monotone)
    named = {find_column(name, contract, "the table", "the brief") for name in asked}
    bins = brief.modelling.params.get("points", {}).get("bins")
    named.update(bins if isinstance(bins, dict) else ())
    return {
        column.name: column.built
        for column in contract.columns
        if column.role == "input" and isinstance(column.built, Summary) and column.name not in named
    }


def drop_repeated_summaries(brief: Brief, understanding: Understanding) -> Understanding:
    """The same, with the role `dropped` for each summary that repeats another."""
    contract = understanding.contract
    inputs = [column for column in contract.columns if column.role == "input" and column.type != "date"]
    made = [column.name for column in inputs if column.is_summary]
    rows = affordable_sample(understanding.split.development, len(inputs), brief.modelling.seed)
    kept = _unlike(rows.columns(made), 1 - 1e-9 if brief.preparation.reduce == "none" else ALIKE)
    left_out = set(optional_summaries(brief, contract)) - set(kept)
    if len(left_out) == len(inputs):
        left_out.remove(made[0])
    columns = tuple(
        column.updated(role="dropped") if column.name in left_out else column for column in contract.columns
    )
    message = (
        f"Of {len(made):,} summaries of events, {len(made) - len(left_out):,} were offered to the models. The rest "
        "repeat those. Name one in data.keep to be sure that it is used."
    )
    return replace(
        understanding,
        contract=contract.model_copy(update={"columns": columns}),
        findings=(*understanding.findings, Finding(code=Code.BUILT, severity="info", message=message)),
    )


def _unlike(summaries: pd.DataFrame, alike: float) -> list[str]:
    """Those that vary, and put the rows in another order than any before them."""
    ranks = summaries.rank(pct=True).fillna(-0.5)
    ranks = ranks.loc[:, ranks.max() > ranks.min()]
    scaled = ((ranks - ranks.mean()) / ranks.std(ddof=0)).to_numpy()
    strength, kept = np.abs(scaled.T @ scaled) / len(scaled), list[int]()
    for place in range(ranks.shape[1]):
        if not (strength[place, kept] >= alike).any():
            kept.append(place)
    return [str(ranks.columns[place]) for place in kept]
