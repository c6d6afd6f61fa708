"""Time zones: which one a column's offsets show, and its times on that zone's clock."""

import datetime as dt
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa

from ..blocks import to_numpy
from .cells import SAMPLE_SIZE

UTC = "UTC"
NO_OFFSET = np.timedelta64("NaT", "m")
PLACE = re.compile(r"(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/.*|Etc/GMT[-+][1-9]\d?")
RULES_KNOWN = np.array(["1900", "2200"], "datetime64[us]")


class Fit(NamedTuple):
    zone: str | None  # None: no cell says for certain where it is
    others: tuple[str, ...] = ()  # zones that fit as well, but keep another clock at some time of the year
    several: bool = False  # no one zone fits


@dataclass(frozen=True, repr=False, eq=False)
class ZoneMarks:
    """What each time says of its zone."""

    offsets: np.ndarray  # from UTC; NaT where none is written
    names: pa.DictionaryArray | None = None  # such as cet or europe/paris, in lower case; "" for none
    declared: str | None = None  # by a typed source, for the whole column

    def offsets_at(self, times: np.ndarray, zone: str | None) -> np.ndarray:
        """With the names turned into offsets. One such as CST means what it does in `zone`, or else in most zones."""
        if self.names is None:
            return self.offsets
        offsets, places = self.offsets.copy(), to_numpy(self.names.indices)
        for place, name in enumerate(self.names.dictionary.to_pylist()):
            rows = (places == place) & np.isnat(offsets)
            if name in _zones():
                offsets[rows] = _offsets_by_clock(times[rows], _zones()[name])
            elif uses := _abbreviations().get(name):
                offsets[rows] = uses.get(zone or "", Counter(uses.values()).most_common(1)[0][0])
        return offsets

    def names_used(self, times: np.ndarray) -> list[str]:
        if self.names is None:
            return []
        return [name for name in self.names.filter(~np.isnat(times)).unique().to_pylist() if name]


def typed_times(raw: pa.ChunkedArray) -> tuple[np.ndarray, ZoneMarks | None]:
    """A typed column's times as its own clock shows them."""
    times = to_numpy(raw.cast(pa.timestamp("us"), safe=False)).copy()
    if not (zone := getattr(raw.type, "tz", None)):
        return times, None
    offsets = _offsets(times, zone)
    return times + offsets, ZoneMarks(offsets, declared=zone if PLACE.fullmatch(zone) else None)


def on_clock(instants: np.ndarray, zone: str) -> np.ndarray:
    """Times in UTC as the zone's clock shows them."""
    return instants if zone == UTC else instants + _offsets(instants, zone)


def converted(times: np.ndarray, marks: ZoneMarks | None, zone: str | None, others: Collection[str] = ()) -> np.ndarray:
    """Times as written, on the zone's clock. Plain ones stay, and so do those on the clock of one of the `others`."""
    if marks is None or zone is None:
        return times
    offsets = marks.offsets_at(times, zone)
    stays = np.isnat(offsets)
    for other in others:
        stays |= _offsets(times - offsets, other) == offsets
    return np.where(stays, times, on_clock(times - offsets, zone))


def fit_zone(times: np.ndarray, marks: ZoneMarks | None, stated: str | None) -> Fit:
    """The zone on whose clock a column is put: the stated one, or the one that all its offsets fit, or else UTC."""
    if marks is None:
        return Fit(None)
    names = marks.names_used(times)
    named = _zones_called(names)
    offsets = marks.offsets_at(times, stated or next(iter(named), None))
    zoned = ~np.isnat(offsets) & ~np.isnat(times)
    if not zoned.any():
        return Fit(None)
    if settled := stated or marks.declared:
        return Fit(settled)
    meanings = {tuple(_abbreviations().get(name, {}).get(zone) for name in names) for zone in named}
    if len(meanings) > 1:  # CST is in Chicago and in Shanghai, so such times are as good as plain
        return Fit(None)
    instants, offsets = (times - offsets)[zoned], offsets[zoned]
    if not offsets.astype(int).any() and not any("/" in name for name in names):
        return Fit(UTC)
    fitting = _fitting(named, instants, offsets) or _fitting(_zones().values(), instants, offsets)
    return Fit(fitting[0], tuple(fitting[1:])) if fitting else Fit(UTC, several=True)


def _fitting(zones: Collection[str], instants: np.ndarray, offsets: np.ndarray) -> list[str]:
    """One zone for each clock that has these offsets at these instants, the most widely kept clock first."""
    instants = instants.clip(*RULES_KNOWN)
    step = max(len(instants) // SAMPLE_SIZE, 1)  # only the zones that fit a sample are tried on the whole column
    tried = list(zip(_moments(instants[::step]), offsets[::step].tolist(), strict=True))
    year_after = _moments(instants.max() + np.arange(0, 366, 7).astype("timedelta64[D]"))
    by_clock = defaultdict(list)
    for zone in zones:
        rules = ZoneInfo(zone)
        if all(moment.astimezone(rules).utcoffset() == offset for moment, offset in tried):
            by_clock[tuple(moment.astimezone(rules).utcoffset() for moment in year_after)].append(zone)
    found = (
        next((zone for zone in sorted(alike, key=_rank) if (_offsets(instants, zone) == offsets).all()), None)
        for alike in sorted(by_clock.values(), key=len, reverse=True)
    )
    return [zone for zone in found if zone]


def _rank(zone: str) -> tuple[bool, bool, int]:
    """Among zones with one clock, a bare offset claims the least. Then come the well-known ones, the oldest first."""
    from babel.core import get_global

    summers = sum(bool(ZoneInfo(zone).dst(dt.datetime(year, 7, 1))) for year in range(1920, 2020))
    return not zone.startswith("Etc/"), zone not in get_global("windows_zone_mapping").values(), -summers


def _moments(instants: np.ndarray) -> list[dt.datetime]:
    return [moment.replace(tzinfo=dt.UTC) for moment in instants.astype("datetime64[us]").tolist()]


def _offsets(instants: np.ndarray, zone: str) -> np.ndarray:
    known = instants.clip(*RULES_KNOWN)
    local = pd.Series(known).dt.tz_localize(UTC).dt.tz_convert(zone).dt.tz_localize(None)
    return (local.to_numpy() - known).astype(NO_OFFSET.dtype)


def _offsets_by_clock(times: np.ndarray, zone: str) -> np.ndarray:
    """The zone's offsets when its own clock shows these times."""
    return _offsets(times - _offsets(times, zone), zone)


def _zones_called(names: Collection[str]) -> list[str]:
    """The zones that go by all of these names."""
    each = [{_zones()[name]} if name in _zones() else set(_abbreviations().get(name, ())) for name in names]
    return sorted(set.intersection(*each)) if each else []


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in sorted(available_timezones()) if PLACE.fullmatch(zone)}


@cache
def _abbreviations() -> dict[str, dict[str, dt.timedelta]]:
    """For each name such as cest, its offset in each zone that uses it."""
    uses = defaultdict(dict)
    for zone in _zones().values():
        for month in (1, 7):
            moment = dt.datetime(2024, month, 15, tzinfo=ZoneInfo(zone))
            uses[str(moment.tzname()).lower()][zone] = moment.utcoffset()
    return dict(uses)
