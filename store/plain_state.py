"""A model's state as two files: JSON, in which {"$array": name} stands for an array, and those arrays as .npz."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from ..learners.learner import State

FILES = ("model.json", "model.npz")


def pack(state: State) -> tuple[str, bytes]:
    content = io.BytesIO()
    # np.savez_compressed has no quick level, and would take seconds over a large forest.
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        names: dict[int, str] = {}  # features of one column share their arrays

        def plain(value: np.ndarray | np.generic) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if id(value) not in names:
                names[id(value)] = str(len(names))
                with archive.open(f"{names[id(value)]}.npy", "w", force_zip64=True) as file:
                    np.save(file, value, allow_pickle=False)
            return {"$array": names[id(value)]}

        text = json.dumps(state, default=plain)
    return text, content.getvalue()


def unpack(text: bytes, content: bytes) -> State:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        arrays = dict(archive)
        return json.loads(text, object_hook=lambda entry: arrays[entry["$array"]] if "$array" in entry else entry)
