"""A first guess at how several files belong together: their keys, their times and, with no target, an outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, DataSettings, source_stem
from ...schemas.brief_file import build_brief
from ...schemas.errors import BadInput
from ...tables import Table, name_key, read_table
from ...tables.building.keys import LENIENCIES, plain_keys

HEAD_ROWS = 500_000
LEAST_SHARED = 0.5  # of the values of the column that has fewer
FEWEST_VALUES = 20  # columns with different names and fewer values may agree by chance
UNIQUE = 0.98  # a lookup may have a few keys twice
WITHIN = (90, 60, 30, 14, 7, 1)  # days: the longest that history holds several times over
HISTORIES = 6


@dataclass(frozen=True)
class _Pair:
    ours: str
    theirs: str
    merit: tuple[float, ...]


def propose_tables(brief: Brief, others: Sequence[str]) -> Brief:
    """The brief with the other files joined to its rows. The rows are those of the first file that has the target."""
    target, given = brief.data.target, brief.model_dump(exclude_defaults=True)
    tables = {
        source: read_table(brief.data if not place else DataSettings(source=source), partial=True, most_rows=HEAD_ROWS)
        for place, source in enumerate([brief.data.source, *others])
    }
    holders = [source for source, table in tables.items() if target and name_key(target) in map(name_key, table.frame)]
    attempts = {
        main: _joined(tables[main], {source: tables[source] for source in tables if source != main})
        for main in holders[:1] or list(tables)[: 1 if target else None]
    }
    # With no target, the rows are those that all the other files join, and that have events.
    main = max(
        attempts,
        key=lambda main: (
            all("key" in table for table in attempts[main].values()),
            any("time" in table for table in attempts[main].values()),
        ),
    )
    related = attempts[main]
    events = [name for name, table in related.items() if "time" in table]
    if apart := [tables[table["source"]].label for table in related.values() if "key" not in table]:
        raise BadInput(
            f"{apart[0]} shares no key with {tables[main].label}: no column of one has the values of a column of the "
            "other. Leave that file out, and join it under [tables.NAME] in the brief."
        )
    data: dict[str, Any] = given.get("data", {}) | {"source": main}
    values = given | {"data": data, "tables": related | given.get("tables", {})}
    if events:
        first = related[events[0]]
        times = tables[first["source"]].frame.loc[:, first["time"]]
        if not target:
            values.setdefault("outcome", _outcome(events[0], times))
        elif "time" not in data:
            data["time"] = _row_time(tables[main], times, events[0])
    return build_brief(values)


def _joined(main: Table, others: dict[str, Table]) -> dict[str, dict[str, Any]]:
    """Each file's settings. One that fits no column of the rows may fit one that a lookup brings."""
    related: dict[str, dict[str, Any]] = {}
    ours = {str(name): values for name, values in main.frame.items()}
    for source in others:
        stem = source_stem(source)
        name = stem if stem not in related else f"{stem} {len(related) + 1}"
        related[name] = {"source": source}
    for settings in [*related.values()] * 2:
        table = others[settings["source"]]
        if "key" in settings or not (pairs := sorted(_pairs(ours, table), key=lambda pair: pair.merit)):
            continue
        key = {pairs[-1].ours: pairs[-1].theirs}
        dates = [name for name, values in table.frame.items() if values.dtype.kind == "M" and name not in key.values()]
        if not _is_unique(table, key) and dates:
            # Of dates that are as well filled, the earliest says when the event began; the others came later.
            settings["time"] = min(
                dates, key=lambda date: (table.frame[date].isna().mean().round(1), table.frame[date].mean())
            )
        else:
            for pair in reversed(pairs):
                if not _is_unique(table, key) and name_key(pair.ours) == name_key(pair.theirs):
                    key[pair.ours] = pair.theirs
            ours = {str(name): values for name, values in table.frame.items()} | ours
        settings["key"] = key
    return related


def _pairs(ours: dict[str, pd.Series], table: Table) -> Iterator[_Pair]:
    """The pairs of columns that could be a key."""
    our_keys = {name: _keys(values) for name, values in ours.items()}
    for theirs, values in table.frame.items():
        their_keys = _keys(values)
        for name, keys in our_keys.items():
            fewer = min(len(keys), len(their_keys))
            shared = len(keys & their_keys) / (fewer or 1)
            words = [name_key(name), name_key(str(theirs))]
            same_name = words[0] == words[1]
            related_name = any(word.endswith("id") for word in words) and (words[0] in words[1] or words[1] in words[0])
            names_one = max(len(keys) / len(ours[name]), len(their_keys) / len(values)) >= UNIQUE
            if shared >= LEAST_SHARED and (same_name or (fewer >= FEWEST_VALUES and names_one) or related_name):
                # Two tables that each number their own rows `id` have nothing in common by that.
                counts_rows = same_name and words[0] in ("id", "index", "row", "column 1")
                likeness = len(keys & their_keys) / len(keys | their_keys)
                named = 0 if counts_rows else 2 * same_name + related_name
                yield _Pair(
                    name, str(theirs), (values.dtype.kind != "M", named > 0, names_one, named, fewer * likeness)
                )


def _keys(values: pd.Series) -> set[str]:
    distinct = values.dropna().drop_duplicates()
    if distinct.dtype.kind == "f" and (distinct % 1).any():
        return set()
    return set(plain_keys(distinct.to_frame("key"), ["key"], LENIENCIES).dropna())


def _is_unique(table: Table, key: dict[str, str]) -> bool:
    return len(table.frame.drop_duplicates(list(key.values()))) >= UNIQUE * len(table.frame)


def _outcome(table: str, times: pd.Series) -> dict[str, str]:
    history = np.ptp(times.quantile([0.001, 0.999]).to_numpy()) / np.timedelta64(1, "D")
    days = next((days for days in WITHIN if days * HISTORIES <= history), WITHIN[-1])
    every = "1mo" if days >= 30 else "1w" if days >= 7 else "1d"
    return {"table": table, "measure": "none", "within": f"{days}d", "every": every, "active": f"{4 * days}d"}


def _row_time(main: Table, event_times: pd.Series, events: str) -> str:
    """The first date that is always filled, and usually has events before it."""
    for name, values in main.frame.items():
        if values.dtype.kind == "M" and values.isna().mean() < 1 - UNIQUE and values.median() > event_times.min():
            return str(name)
    raise BadInput(
        f"{events} are events, but no date in {main.label} says when each row was to be predicted, so there is no "
        "telling which came before. Name it with --time, or leave out --target to make the outcome from the events."
    )
