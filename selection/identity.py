"""Hashes that know a row again in another version of its table."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa

from ..schemas.contract import Column
from ..schemas.record import Record
from ..tables import name_key
from ..tables.blocks import pc
from .threads import threads_for

BLANK = np.uint64(0x9E3779B97F4A7C15)
CHANCE_SHARE = 0.5  # of the rows, still with a copy once each column is shuffled on its own
WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,14})$"
BLOCK_ROWS = 16_384  # small enough to stay in the processor's cache


class Identity(Record):
    """What tells one row from another: a key, or else all its cells but the target. Columns go by `name_key`."""

    columns: tuple[str, ...]
    is_key: bool = False
    alike_by_chance: bool = False  # equal cells are then no sign of the same case


def source_keys(columns: Iterable[Column]) -> tuple[str, ...]:
    """The columns under names that a rename, or another spelling, does not change."""
    return tuple(sorted({name_key(column.source_name) for column in columns}))


def by_cells(frame: pd.DataFrame, columns: Collection[Column]) -> tuple[Identity, np.ndarray]:
    """The identity that these columns give, and each row's hash."""
    hashes, by_chance = _hash(frame, columns), False
    if _copied(hashes).mean() > CHANCE_SHARE:
        rng = np.random.default_rng(0)
        shuffled = np.zeros_like(hashes)
        for column in columns:
            shuffled += rng.permutation(_hash(frame, [column]))
        by_chance = _copied(shuffled).mean() > CHANCE_SHARE
    return Identity(columns=source_keys(columns), alike_by_chance=bool(by_chance)), hashes


def hash_rows(frame: pd.DataFrame, columns: Iterable[Column], keys: Collection[str]) -> np.ndarray | None:
    """A hash of each row's cells in the columns of these source keys, or None if the table lacks one."""
    wanted = set(keys)
    found = [column for column in columns if name_key(column.source_name) in wanted]
    return _hash(frame, found) if len(source_keys(found)) == len(wanted) else None


def _hash(frame: pd.DataFrame, columns: Iterable[Column]) -> np.ndarray:
    named = [(column.source_name, frame.loc[:, column.name]) for column in columns]
    threads = threads_for(len(frame))
    with ThreadPoolExecutor(threads) as pool:
        sums = pool.map(lambda first: _hash_cells(named[first::threads], len(frame)), range(threads))
        return sum(sums, np.zeros(len(frame), dtype=np.uint64))


def _hash_cells(columns: Iterable[tuple[str, Any]], rows: int) -> np.ndarray:
    hashes = np.zeros(rows, dtype=np.uint64)
    for name, values in columns:
        salt = np.uint64(crc32(name_key(name).encode(errors="replace")) * int(BLANK) % 2**64)
        if values.dtype.kind not in "fiuM":
            codes, levels = (
                (values.array.codes, values.array.categories) if values.dtype == "category" else values.factorize()
            )
            hashes += scrambled(np.append(_text_bits(levels), BLANK) ^ salt)[codes]
            continue
        cells = values.to_numpy()
        for start in range(0, len(cells), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            hashes[block] += scrambled(_number_bits(cells[block]) ^ salt)
    return hashes


def _copied(hashes: np.ndarray) -> np.ndarray:
    ranked = np.sort(hashes)
    if (ranked[1:] != ranked[:-1]).all():  # as is usual, and much quicker to tell
        return np.zeros(len(hashes), dtype=bool)
    return pd.Series(hashes).duplicated(keep=False).to_numpy()


def told_apart(identity: Identity, hashes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The hashes, with one of its own for each repeat.

    Repeats are counted within each outcome, so that the order of the rows has no effect on what is held out.
    """
    repeats = np.ones(len(y), dtype=bool) if identity.alike_by_chance else _copied(hashes)
    alike = scrambled(hashes[repeats] ^ _number_bits(y[repeats].astype(float)))
    hashes = hashes.copy()
    hashes[repeats] = scrambled(alike + pd.Series(alike).groupby(alike, sort=False).cumcount().to_numpy(np.uint64))
    return hashes


def scrambled(bits: np.ndarray) -> np.ndarray:
    """The finishing step of SplitMix64. Stored versions hold its results, so it must never change."""
    bits = bits + BLANK
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _number_bits(cells: np.ndarray) -> np.ndarray:
    """The same whatever a date's resolution, or the sign of a zero."""
    if cells.dtype.kind == "M":
        return cells.astype("datetime64[s]").view(np.uint64)
    return np.where(np.isnan(cells), BLANK, (cells + 0.0).view(np.uint64))


def _text_bits(levels: pd.Index) -> np.ndarray:
    """The same whether a key was read as a number or as text."""
    texts = pa.array(levels, pa.large_string())
    whole = pc.match_substring_regex(texts, WHOLE_NUMBER)
    bits, is_whole = np.empty(len(texts), dtype=np.uint64), np.asarray(whole, dtype=bool)
    bits[is_whole] = _number_bits(np.asarray(texts.filter(whole).cast(pa.float64())))
    words = np.asarray(pc.utf8_lower(texts.filter(pc.invert(whole))), dtype=object)
    bits[~is_whole] = pd.util.hash_array(words, categorize=False)  # pyright: ignore[reportAttributeAccessIssue]
    return bits
