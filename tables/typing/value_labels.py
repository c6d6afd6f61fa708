"""The labels that SPSS, SAS and Stata files give to a column's numbers."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa

from ..blocks import TEXT
from ..words import MISSING_IN_NUMBERS, NO_ANSWER, fold
from .cells import Cells
from .enough import STRAY_SHARE


def labelled(cells: Cells, labels: Mapping[str, str]) -> Cells:
    """The encoded cells with each code replaced by its label, in the order of the labels."""
    assert cells.codes is not None
    texts, places = cells.values.to_pylist(), {code: place for place, code in enumerate(labels)}
    order = sorted(range(len(texts)), key=lambda index: places.get(texts[index], len(places)))
    values = pa.array([labels.get(texts[index], texts[index]).strip() for index in order], TEXT)
    return Cells(values, np.argsort(order)[cells.codes], declared=True)


def are_labelled(cells: Cells, labels: Mapping[str, str]) -> bool:
    """Not so for a scale with labels only at its ends, or an amount with a label for its code for missing."""
    rows = {text: count for text, count in zip(cells.values.to_pylist(), cells.counts, strict=True) if text and count}
    bare = [count for text, count in rows.items() if text not in labels]
    return 2 * len(bare) < len(rows) and sum(bare) <= STRAY_SHARE * sum(rows.values())


def no_answer_codes(labels: Mapping[str, str]) -> list[float]:
    """The numbers whose label says that there is no value."""
    codes = []
    for code, label in labels.items():
        if NO_ANSWER.search(fold(label)) or fold(label) in MISSING_IN_NUMBERS - {"none", "nil"}:
            with suppress(ValueError):
                codes.append(float(code))
    return codes
