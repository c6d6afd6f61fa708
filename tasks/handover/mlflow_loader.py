"""What MLflow calls to open an exported folder. It runs from the copy of crispflow's code in that folder."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...store import load_model
from ...store.model import StoredModel

PARAMETERS: dict[str, Any] = {"reasons": 0, "force": False, "as_of": ""}  # with their defaults


class MlflowModel:
    def __init__(self, model: StoredModel) -> None:
        self.model = model

    def get_raw_model(self) -> StoredModel:
        return self.model

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """The columns of a score file, for a DataFrame, one row as a dict, or a list of rows."""
        given = PARAMETERS | dict(params or {})
        is_one_row = isinstance(model_input, Mapping) and all(map(pd.api.types.is_scalar, model_input.values()))
        frame = pd.DataFrame([model_input] if is_one_row else model_input)
        return self.model.score(frame, int(given["reasons"]), bool(given["force"]), as_of=given["as_of"] or None)


def _load_pyfunc(path: str) -> MlflowModel:
    return MlflowModel(load_model(path))
