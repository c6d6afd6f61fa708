"""The spell that is running at a row's time, as tables/building/spells.py finds it."""

import sys

from ..tables.building.syntax import DAY
from .dialects import FullDialect, literal
from .query import Query, selecting

FIGURES = {"age": "age_days", "spells": "comebacks", "away": "days_away"}  # the column of each statistic
WINDOW = "OVER (PARTITION BY k ORDER BY s ROWS BETWEEN UNBOUNDED PRECEDING AND {})"


def running_spells(query: Query, dialect: FullDialect, rows: str, agreed: dict[str, str], asking: str) -> str:
    """From `rows` (k, and s and e in seconds) and `asking` (k, moment) to a step with k, moment and the figures.

    `agreed` are more of its columns, each worked out from the rows of one spell.
    """
    columns = {"k": "k", "s": "s", "e": f"MAX(COALESCE(e, {dialect.value(sys.float_info.max / 2)}))", **agreed}
    spells = query.add("spells", f"{selecting(columns)} FROM {rows} WHERE COALESCE(e, s) >= s GROUP BY k, s")
    is_new, so_far = f"earlier_end IS NULL OR s > earlier_end + {literal(DAY)}", WINDOW.format("CURRENT ROW")
    lives = query.add(
        "lives",
        f"SELECT marked.*, MAX(CASE WHEN {is_new} THEN s END) {so_far} AS began,\n"
        f"    MAX(CASE WHEN {is_new} THEN earlier_end END) {so_far} AS left_at,\n"
        f"    COUNT(CASE WHEN {is_new} THEN 1 END) {so_far} - 1 AS comebacks\n"
        f"  FROM (SELECT {spells}.*, MAX(e) {WINDOW.format('1 PRECEDING')} AS earlier_end FROM {spells}) marked",
    )
    latest = query.add(
        "latest",
        f"SELECT asked.k, moment, t, MAX(s) AS s FROM (SELECT DISTINCT k, moment, {dialect.seconds('moment')} AS t "
        f"FROM {asking}) asked\n  JOIN {spells} spell ON spell.k = asked.k AND s < t AND e >= t "
        "GROUP BY asked.k, moment, t",
    )
    figures = {
        "k": "latest.k",
        "moment": "moment",
        FIGURES["age"]: f"(t - began) / {literal(DAY)}",
        FIGURES["spells"]: dialect.cast("comebacks", "double"),
        FIGURES["away"]: f"(began - left_at) / {literal(DAY)}",
        **{name: name for name in agreed},
    }
    joined = f"{latest} latest JOIN {lives} life ON life.k = latest.k AND life.s = latest.s"
    return query.add("running", f"{selecting(figures)} FROM {joined}")
