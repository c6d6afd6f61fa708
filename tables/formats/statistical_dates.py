"""Dates in SPSS, SAS and Stata files. Each is a number, and its column's display format says what they count."""

import datetime as dt
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..blocks import number_text

SPSS_EPOCH, EPOCH = dt.datetime(1582, 10, 14), dt.datetime(1960, 1, 1)  # the second is that of SAS and Stata
SECOND, DAY = dt.timedelta(seconds=1), dt.timedelta(days=1)
WIDTH = re.compile(r"\d*\.?\d*$")
SAS_LANGUAGE = "[A-Z]{3}DF"  # as in EURDFDE and FRADFWDX
SAS_ISO = "(?:[BEN]|IS|ND)8601"


class Scale(NamedTuple):
    formats: str  # a pattern for the whole name of a format
    read: Callable[[float], dt.datetime | str]

    def text(self, number: float) -> str:
        """A number that is no date stays a number, which typing then lists as a stray cell."""
        try:
            return str(self.read(number)).removesuffix(" 00:00:00")
        except (OverflowError, ValueError):
            return number_text(number)


def _since(epoch: dt.datetime, unit: dt.timedelta, count: float) -> dt.datetime:
    return epoch + unit * count


def _months(each: int, count: float) -> dt.datetime:
    years, month = divmod(int(count) * each, 12)
    return EPOCH.replace(year=EPOCH.year + years, month=month + 1)


def _weeks(count: float) -> dt.datetime:
    """Stata's year has 52 weeks, and the first starts on 1 January."""
    years, week = divmod(int(count), 52)
    return EPOCH.replace(year=EPOCH.year + years) + 7 * DAY * week


def _duration(seconds: float) -> str:
    minutes, second = divmod(round(abs(seconds)), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def _time_of_day(unit: dt.timedelta, count: float) -> str:
    return str(_since(EPOCH, unit, count).time())


SPSS = (
    Scale("[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR", partial(_since, SPSS_EPOCH, SECOND)),
    Scale("[DM]?TIME", _duration),
)
STATA = (
    Scale(r"%-?t[cC][Hh][Hh]:MM[^YyJjNnDd]*", partial(_time_of_day, SECOND / 1000)),
    Scale("%-?t[cC].*", partial(_since, EPOCH, SECOND / 1000)),
    Scale("%-?t?d.*", partial(_since, EPOCH, DAY)),
    Scale("%-?tw.*", _weeks),
    Scale("%-?tm.*", partial(_months, 1)),
    Scale("%-?tq.*", partial(_months, 3)),
    Scale("%-?th.*", partial(_months, 6)),
)
SAS = (
    Scale(
        f"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|NLDATM[A-Z]*|{SAS_LANGUAGE}DT"
        f"|{SAS_ISO}(D[NTXZ]|LX)",
        partial(_since, EPOCH, SECOND),
    ),
    Scale(
        "DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MON(NAME|TH|YY)|QTRR?|YEAR|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]"
        "|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|YYWEEK[UVW]|NLDATE[A-Z]*|NENGO|MINGUO|H(EB)?DATE"
        f"|{SAS_LANGUAGE}(DD|DE|DN|DWN|MN|MY|WDX|WKX)|{SAS_ISO}DA",
        partial(_since, EPOCH, DAY),
    ),
    Scale(f"TIME|HHMM|MMSS|HOUR|{SAS_ISO}(T[MXZ]|LZ)", _duration),
    Scale("TOD|TIMEAMPM|NLTIME|NLTIMAP", partial(_time_of_day, SECOND)),
)


def scale_of(kind: str, display_format: str | None) -> Scale | None:
    """None for a column that is no date or time."""
    name = display_format or ""
    if kind != "dta":
        name = WIDTH.sub("", name.upper(), count=1)
    scales = {"sav": SPSS, "dta": STATA}.get(kind, SAS)
    return next((scale for scale in scales if re.fullmatch(scale.formats, name)), None)
