"""Whether values that can be read as dates lie as real dates do, and which of them only stand for no date."""

import numpy as np

from .enough import FAR_YEARS

FALSE_ALARM = 0.001  # the chance that real dates are taken for codes
OPEN_START, OPEN_END = np.array(["0001", "9999"], "datetime64[us]")  # a database's infinities lie beyond these
STAND_IN_YEARS = 50  # from all other dates, for a repeated day to stand for none


def fills_months(dates: np.ndarray) -> bool:
    """Whether the days run from the start of a month to its end, in more than one month."""
    _, months, days = _parts(dates)
    return bool(days.min() <= 5 and days.max() >= 26 and np.ptp(months) > 0)


def are_counters(dates: np.ndarray) -> bool:
    """Whether the days or the months stop short year after year, as the parts of a version or a shelf's number do."""
    dates = np.unique(dates[~np.isnat(dates)].astype("datetime64[D]"))
    years, months, days = _parts(dates)
    if len(np.unique(years)) < 3:
        return False
    calendar_months = np.unique(dates.astype("datetime64[M]")).astype(int)
    if len(calendar_months) > 0.9 * (np.ptp(calendar_months) + 1):
        return False  # nearly every month has some, as with bills that fall due in its first days
    # The 1st and the 15th, the 28th at the latest, quarters and summers are all habits of real dates.
    days_stop = len(np.unique(days)) > 2 and days.max() < 28 and (days.max() / 31) ** len(dates) < FALSE_ALARM
    counted = len(np.unique(months)) == months.max() > 2
    return bool(days_stop or (counted and (months.max() / 12) ** len(dates) < FALSE_ALARM))


def stand_in_dates(dates: np.ndarray) -> tuple[str, ...]:
    """A first or last day that comes again and again, far from all the others, such as 2099-12-31."""
    days = dates[(dates >= OPEN_START) & (dates < OPEN_END)].astype("datetime64[D]")
    found = []
    for end in (days.min(), days.max()) if len(days) else ():
        others = days[days != end]
        years = FAR_YEARS if str(end).endswith("99-12-31") else STAND_IN_YEARS  # 31.12.99 is read as in 1999
        if 0 < len(others) < len(days) - 1 and np.abs(others - end).min() > np.timedelta64(365 * years, "D"):
            found.append(end)
    # A column with only these two days has no others for them to be far from.
    return tuple(map(str, found)) if found and not np.isin(days, found).all() else ()


def _parts(dates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    months = dates.astype("datetime64[M]")
    days = (dates.astype("datetime64[D]") - months).astype(int) + 1
    return months.astype(int) // 12, months.astype(int) % 12 + 1, days
