"""compare."""

import json
from typing import Any

from .options import Common
from .output import figure, print_json, say, show_table

CHANGES_SHOWN = 40


def compare(a: str, b: str, /, *, common: Common = Common()) -> None:
    """Set two versions side by side on the holdout rows that they share, with what differs between them.

    Parameters
    ----------
    a
        A version: its number, champion or latest.
    b
        Another. The difference is this one's figure less the first's.
    """
    from ..measures.metrics import METRICS
    from ..tasks.deployment.comparison import compare_versions

    found = compare_versions(common.project(), a, b)
    if common.json:
        return print_json(found)
    sides, title = (found.a, found.b), METRICS[found.metric].title
    rows = (
        [str(side.version), side.decision, figure(side.holdout), figure(side.paired), side.note or ""] for side in sides
    )
    headers = (
        "version",
        "decision",
        f"{title}, whole holdout",
        "common rows",
        "note" * any(side.note for side in sides),
    )
    show_table(headers, rows, (headers[0], *headers[2:4]))
    if (difference := found.difference) is None:
        say(f"\n{found.unpaired}", "yellow")
    else:
        verdict = f"Version {found.better} is clearly better." if found.better else "Neither is clearly better."
        say(f"\n{verdict}", "bold")
        say(
            f"On {found.rows:,} common rows, version {found.b.version} less version {found.a.version} is "
            f"{figure(difference.value)} (95% interval {figure(difference.low)} to {figure(difference.high)})."
        )
    if not found.changes:
        return say("Their briefs, data and inputs are the same.")
    say()
    rows = ([change.part, change.name, _shown(change.a), _shown(change.b)] for change in found.changes[:CHANGES_SHOWN])
    show_table(("changed", "", *(f"version {side.version}" for side in sides)), rows)
    if len(found.changes) > CHANGES_SHOWN:
        say(f"and {len(found.changes) - CHANGES_SHOWN:,} more; --json lists them all", "dim")
    return None


def _shown(value: Any) -> str:
    return "-" if value in (None, []) else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
