"""Where each related table is read from: the brief's source, or what a caller gives in its place."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ...schemas.brief import Reading
from ...schemas.errors import BadInput, did_you_mean
from .. import quoted

Sources = Mapping[str, pd.DataFrame | Reading | str | Path]


def stand_ins(stored: Mapping[str, Reading], given: Sources | None) -> dict[str, Reading | pd.DataFrame]:
    sources: dict[str, Reading | pd.DataFrame] = dict(stored)
    for name, source in (given or {}).items():
        if isinstance(source, Reading):  # a newer brief's, which may have tables that an older model never read
            sources[name] = source
        elif name not in stored:
            known = f" Its tables are {quoted(list(stored))}." if stored else ""
            raise BadInput(f"The brief has no table '{name}'.{did_you_mean(name, stored) or known}")
        elif isinstance(source, pd.DataFrame):
            sources[name] = source
        elif isinstance(source, str | Path):
            sources[name] = stored[name].at(str(source))
        else:
            raise BadInput(f"The table {name} must be a pandas DataFrame or a path, not {type(source).__name__}.")
    return sources
