"""What a version keeps of its rows: the scored holdout, and hashes by which to know the rows it was fitted on."""

import io
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from ..schemas.record import Record
from ..selection.identity import Identity
from .manifest import read_manifest, read_verified

HOLDOUT, KEYS, HASHES = "holdout.parquet", "rows.json", "rows.npz"
OLD_HASHES = "rows.npy"


class RowKeys(Record):
    """The columns that the hashes were made from, by their source keys."""

    identity: Identity
    inputs: Identity
    group: tuple[str, ...] = ()  # whose rows were kept together
    time: tuple[str, ...] = ()
    fitted_until: float | None = None
    latest: float | None = None  # of the table, whose last rows may have been unripe


@dataclass(frozen=True, repr=False, eq=False)
class VersionRows:
    keys: RowKeys
    # Hashes of the rows that the stored model was fitted on.
    fitted: np.ndarray
    fitted_inputs: np.ndarray
    fitted_groups: np.ndarray
    # The holdout, as the tested model answered it.
    held: np.ndarray
    actual: np.ndarray
    outputs: np.ndarray
    predicted: np.ndarray
    weight: np.ndarray | None = None
    exposure: np.ndarray | None = None
    groups: np.ndarray | None = None
    costs: np.ndarray | None = None
    stakes: np.ndarray | None = None

    def files(self, holdout: pd.DataFrame) -> dict[str, bytes]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        packed = io.BytesIO()
        np.savez(packed, **{name: values for name, values in arrays.items() if values is not None})
        keys = self.keys.model_dump_json(indent=1).encode()
        return {HOLDOUT: holdout.to_parquet(index=False), KEYS: keys, HASHES: packed.getvalue()}


def read_version_rows(folder: Path) -> VersionRows | None:
    """None for a version that stored no identities."""
    keys, hashes = _read(folder, KEYS), _read(folder, HASHES)
    if keys is None or hashes is None:
        return None
    return VersionRows(RowKeys.model_validate_json(keys.read()), **np.load(hashes))


def read_holdout(folder: Path) -> pd.DataFrame | None:
    """None for a version that stored no holdout."""
    content = _read(folder, HOLDOUT)
    return None if content is None else pd.read_parquet(content)


def read_old_hashes(folder: Path) -> np.ndarray:
    """What such a version has instead: `row_hashes` of its inputs and its target."""
    content = _read(folder, OLD_HASHES)
    return np.empty(0, np.uint64) if content is None else np.load(content)


def _read(folder: Path, name: str) -> io.BytesIO | None:
    manifest = read_manifest(folder)
    return io.BytesIO(read_verified(folder, manifest, name)) if name in manifest.checksums else None
