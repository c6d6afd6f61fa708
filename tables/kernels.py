"""Arrow's compute functions. They are generated when it is imported, so a type checker cannot see them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute

pc: Any = pyarrow.compute
TEXT = pa.large_string()


def to_numpy(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(values, pattern))


def among(values: pa.Array, words: Any) -> np.ndarray:
    return to_numpy(pc.is_in(values, pa.array(list(words), values.type)))


def may_hold(values: pa.Array | pa.ChunkedArray, text: str) -> bool:
    """False only if no cell holds the text. Far quicker than asking each cell."""
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return any(text.encode() in data.to_pybytes() for chunk in chunks if (data := chunk.buffers()[2]) is not None)
