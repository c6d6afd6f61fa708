"""A table with one row for each key, whose columns are joined. A join never adds or loses a row."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ...schemas.building import Leniency
from ...schemas.findings import Code, Finding
from .. import counted, quoted
from .expressions import holds
from .keys import plain_keys
from .related import Related


class Lookup:
    def __init__(self, related: Related, ignores: Collection[Leniency]) -> None:
        self.related, self._ignores = related, ignores
        frame, link = pd.concat(related.chunks(), ignore_index=True), related.link
        if link.where:
            frame = frame.loc[holds(link.where, frame)]
        keys = plain_keys(frame, link.key.values(), ignores)
        frame = frame.set_axis(pd.Index(keys)).loc[keys.notna().to_numpy()]
        self._frame = self._one_row_a_key(frame.drop(columns=list(link.key.values())), frame)

    @property
    def keys(self) -> pd.Index:
        return self._frame.index

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row, the number of its key here, or -1."""
        return self.keys.get_indexer(pd.Index(plain_keys(rows, self.related.link.key, self._ignores)))

    def columns(self, places: np.ndarray, names: Sequence[str]) -> list[pd.Series]:
        self.related.need(names, [*self._frame, *self.related.link.key.values()])
        return [pd.Series(self._frame[name].array.take(places, allow_fill=True)) for name in names]

    def _one_row_a_key(self, values: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """Where a key's rows disagree, none is preferred: the order of a table's rows means nothing."""
        repeats = frame.index.duplicated(keep=False)
        if not repeats.any():
            return values
        groups = values.loc[repeats].groupby(level=0)
        agreed = groups.nunique() <= 1
        disputed = [str(name) for name, agrees in agreed.items() if not agrees.all()]
        name = self.related.name
        message = f"{name} has several rows for {counted(len(agreed), 'key')}. "
        if disputed:
            message += (
                f"Where they differ, in {quoted(disputed)}, the value was left blank. Keep one row with "
                f"tables.{name}.where or, if these are events, name their tables.{name}.time."
            )
        else:
            message += "They agree, so each key was joined once."
        severity = "warning" if disputed else "info"
        self.related.findings.append(Finding(code=Code.REPEATED_KEY, severity=severity, message=message))
        return pd.concat([values.loc[~repeats], groups.first().where(agreed)])
