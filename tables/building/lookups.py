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
        self._frame, repeated, disputed = one_row_a_key(frame)
        if repeated:
            self._note_repeats(repeated, [name for name in disputed if name not in link.key.values()])

    @property
    def keys(self) -> pd.Index:
        return self._frame.index

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row, the number of its key here, or -1."""
        return self.keys.get_indexer(pd.Index(plain_keys(rows, self.related.link.key, self._ignores)))

    def columns(self, places: np.ndarray, names: Sequence[str]) -> list[pd.Series]:
        self.related.need(names, list(self._frame))
        return [pd.Series(self._frame[name].array.take(places, allow_fill=True)) for name in names]

    def _note_repeats(self, keys: int, disputed: list[str]) -> None:
        name = self.related.name
        message = f"{name} has several rows for {counted(keys, 'key')}. "
        if disputed:
            message += (
                f"Where they differ, in {quoted(disputed)}, the value was left blank. Keep one row with "
                f"tables.{name}.where or, if these are events, name their tables.{name}.time. If they have no time, "
                f"as the items of a basket have none, set tables.{name}.summarise = true."
            )
        else:
            message += "They agree, so each key was joined once."
        severity = "warning" if disputed else "info"
        self.related.findings.append(Finding(code=Code.REPEATED_KEY, severity=severity, message=message))


def one_row_a_key(frame: pd.DataFrame) -> tuple[pd.DataFrame, int, list[str]]:
    """With how many keys of the index had several rows, and the columns in which those disagree.

    There no row is preferred, and the value is blank: the order of a table's rows means nothing.
    """
    repeats = frame.index.duplicated(keep=False)
    if not repeats.any():
        return frame, 0, []
    groups = frame.loc[repeats].groupby(level=0)
    agreed = groups.nunique() <= 1
    disputed = [str(name) for name, agrees in agreed.items() if not agrees.all()]
    return pd.concat([frame.loc[~repeats], groups.first().where(agreed)]), len(agreed), disputed
