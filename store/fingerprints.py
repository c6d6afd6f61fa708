"""Hashes that tell whether rows, a table or a brief have been seen before."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..schemas.brief import Brief
from ..schemas.contract import Contract

# These change neither the model nor the decision.
INCIDENTAL = {"name": True, "objective": True, "compute": True, "schedule": True, "data": {"source", "query"}}


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    """Of a typed frame. They depend on the values alone, not on a category's other levels or a date's resolution."""
    dates = {name: "datetime64[us]" for name, kind in frame.dtypes.items() if kind.kind == "M"}
    rows = frame.astype(dates) if dates else frame
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()  # pyright: ignore[reportAttributeAccessIssue]


def table_fingerprint(frame: pd.DataFrame, related: Iterable[Contract] = ()) -> str:
    """The same in any order of rows, since a query without ORDER BY promises none."""
    names = [*frame.columns, *(table.link.digest for table in related if table.link)]
    return hashlib.sha256(json.dumps(names).encode() + np.sort(row_hashes(frame)).tobytes()).hexdigest()


def brief_digest(brief: Brief) -> str:
    settings = brief.model_dump(mode="json", exclude=INCIDENTAL, exclude_defaults=True)  # pyright: ignore[reportArgumentType]
    return hashlib.sha256(
        json.dumps({key: value for key, value in settings.items() if value}, sort_keys=True).encode()
    ).hexdigest()
