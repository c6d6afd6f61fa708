"""Made-up rows with their predictions, which show whether a stored model still computes what it did."""

import numpy as np
import pandas as pd

from ..learners.features import Feature
from ..learners.predictor import Predictor
from ..schemas.contract import Column, Contract
from ..schemas.record import Record
from ..tables import conform
from .privacy import texts_in

ROWS = 24
TOLERANCE = 1e-7


class Probe(Record):
    cells: dict[str, list[float | str | None]]
    outputs: list[list[float]]

    def agrees_with(self, predictor: Predictor, contract: Contract) -> bool:
        found = _outputs(self.cells, predictor, contract)
        return found.shape == np.shape(self.outputs) and np.allclose(
            found, self.outputs, rtol=TOLERANCE, atol=TOLERANCE
        )


def make_probe(predictor: Predictor, contract: Contract) -> Probe:
    random, columns = np.random.default_rng(0), contract.by_name()
    features = predictor.preparation.features
    cells = {
        name: [
            None if row == place % ROWS else cell for row, cell in enumerate(_made_up(columns[name], features, random))
        ]
        for place, name in enumerate(predictor.preparation.columns)
    }
    return Probe(cells=cells, outputs=_outputs(cells, predictor, contract).tolist())


def _made_up(column: Column, features: list[Feature], random: np.random.Generator) -> list[float] | list[str]:
    own = [feature for feature in features if feature["column"] == column.name]
    words = sorted(texts_in([feature["words"] for feature in own if "words" in feature][:1]))
    if words:
        return random.choice([*column.levels[:ROWS], *map(" ".join, random.choice(words, (ROWS, ROWS)))], ROWS).tolist()
    if column.type == "number" and any("lookup" in feature for feature in own):
        return random.integers(int(column.low or 0), int(column.high or 0) + 1, ROWS).astype(float).tolist()
    if column.type == "number":
        # Cubed, because most amounts crowd their lower end.
        low, high = column.low or 0.0, column.high or 0.0
        return (low + (high - low) * random.random(ROWS) ** random.choice([1, 3], ROWS)).tolist()
    if column.type == "date":
        return (
            (np.datetime64("2020-01-01T00:00:00") + random.integers(0, 10**8, ROWS).astype("m8[s]"))
            .astype(str)
            .tolist()
        )
    return random.choice([*column.levels[:50], "a level never seen"], ROWS).tolist()


def _outputs(cells: dict[str, list[float | str | None]], predictor: Predictor, contract: Contract) -> np.ndarray:
    return predictor.outputs(conform(pd.DataFrame(cells), contract, list(cells)).frame)
