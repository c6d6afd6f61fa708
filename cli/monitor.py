"""monitor."""

from typing import TYPE_CHECKING

from .options import NO_GO, Common, Set, batch_request
from .output import print_json, say, show_findings, show_table

if TYPE_CHECKING:
    from ..schemas.monitoring import MonitorResult

STATUSES = {
    "healthy": ("HEALTHY", "bold green"),
    "alert": ("ALERT", "bold red"),
    "too_few": ("TOO FEW TO JUDGE", "bold yellow"),
}


def monitor(
    data: str | None = None,
    /,
    *,
    model: str | None = None,
    as_of: str | None = None,
    set: Set | None = None,
    common: Common = Common(),
) -> int:
    """Check whether the champion's predictions for a batch can still be trusted.

    Parameters
    ----------
    data
        A file, a glob or a database URL. With the target column, its performance is measured too. Default: the
        latest day of what `crispflow api` has scored.
    model
        Another version: a number, or latest.
    as_of
        A date in place of each row's own; only events before it count.
        With [outcome] and no file, every key that was active then is checked.
    set
        How to read an unusual batch, such as data.sheet=June, or a related table: tables.orders.source=FILE.
    """
    project = common.project()
    common.start_prefect()
    if data is None and as_of is None:
        from ..store.served import served_days

        if served := served_days(project):
            data, model = str(served[-1].path), model or str(served[-1].version)
    stored, reading = batch_request(project, model, data, set or [], as_of)
    from ..flows.monitoring import monitor_batch

    [result] = monitor_batch(project, stored, reading)
    if common.json:
        print_json(result)
    else:
        _show(result)
    return NO_GO if result.alerts else 0


def _show(result: "MonitorResult") -> None:
    from ..report.figures import count, format_figure, metric_title
    from ..report.monitoring import STATES, effect_text, level_figure
    from ..report.trend import level_title
    from ..schemas.monitoring import MOST_NAMED

    word, style = STATUSES[result.status]
    say(f"Status: {word} ({count(result.rows, 'row')}, version {result.version})", style)
    for alert in (*result.alerts[:MOST_NAMED], *result.cautions):
        say(f"  - {alert}")
    say(result.advice)
    if moved := [drift for drift in result.drift if drift.state != "steady"]:
        say(f"\n{len(moved):,} of {count(len(result.drift), 'input')} moved", "bold")
        states = {state: f"{cell.text}: {cell.note}" for state, cell in STATES.items()}
        rows = (
            [drift.column, states[drift.state], effect_text(drift.effect), f"{drift.psi:.2f}"]
            for drift in moved[:MOST_NAMED]
        )
        show_table(("input", "state", "mean prediction", "shift (PSI)"), rows, ("mean prediction", "shift (PSI)"))
    performance, name = result.performance, result.performance.metric
    if result.status != "too_few":
        figures = {
            "when tested": performance.holdout.value,
            "expected": performance.estimated,
            "measured": performance.realised,
        }
        said = ", ".join(f"{key} {format_figure(name, value)}" for key, value in figures.items() if value is not None)
        say(f"\n{metric_title(name)}: {said}")
        if level := performance.level:
            predicted, actual = (level_figure(level.label, value) for value in (level.predicted, level.actual))
            say(f"{level_title(level, result.target.name)}: predicted {predicted}, actual {actual}")
        if performance.note:
            say(performance.note, "dim")
    show_findings(result.findings)
    say(f"Report: {result.report}")
