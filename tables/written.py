"""A batch's cells as its source wrote them, for columns that are copied into an output and never computed with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from .blocks import Block, as_text, pc


@dataclass(frozen=True, repr=False, eq=False)
class Written:
    block: Block | None = None
    sources: Mapping[str, str] = field(default_factory=dict)  # the block's name for each of the contract's columns

    def column(self, name: str, typed: pd.DataFrame) -> pd.Series:
        """As text, with the file's labels for its codes. A column that was built has only its `typed` values."""
        if self.block is None or name not in self.sources:
            return typed.loc[:, name]
        source = self.sources[name]
        cells: pa.ChunkedArray = as_text(self.block.columns[source])
        filled = pc.if_else(pc.equal(cells, pa.scalar("", cells.type)), pa.scalar(None, cells.type), cells)
        text, labels = pd.Series(pd.array(filled, dtype="str"), typed.index), self.block.value_labels.get(source)
        return text.replace(labels) if labels else text
