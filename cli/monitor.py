"""monitor."""

from .options import NO_GO, Common, Set, batch_reading
from .output import figure, print_json, say, show_findings, show_table

INPUTS_SHOWN = 15


def monitor(data: str, /, *, model: str | None = None, set: Set | None = None, common: Common = Common()) -> int:
    """Compare a batch with what the champion was trained on.

    Parameters
    ----------
    data
        A file, a glob or a database URL. With the target column, its performance is measured too.
    model
        Another version: a number, or latest.
    set
        How to read an unusual batch, such as data.sheet=June or data.query='select ...'.
    """
    reading, project = batch_reading(data, set or []), common.project()
    folder = project.path_of(project.resolve(model))
    common.start_prefect()
    from ..flows.monitoring import monitor_batch
    from ..report import metric_title
    from ..store import load_model

    [result] = monitor_batch(project, load_model(folder), reading)
    if common.json:
        print_json(result)
        return NO_GO if result.alerts else 0
    shown = [*result.drift[:INPUTS_SHOWN], *([result.score_drift] if result.score_drift else [])]
    rows = ([drift.column, f"{drift.psi:.3f}", f"{drift.limit:.3f}", "drifted" * drift.drifted] for drift in shown)
    show_table(("input", "PSI", "limit", ""), rows, ("PSI", "limit"))
    show_findings(result.findings)
    performance = result.performance
    figures = {
        "holdout": performance.holdout.value,
        "estimated": performance.estimated,
        "realised": performance.realised,
    }
    say(
        f"\n{metric_title(performance.metric)}: "
        + ", ".join(f"{key} {figure(value)}" for key, value in figures.items() if value is not None)
    )
    say(performance.note, "dim")
    say(
        f"\nStatus: {result.status.upper()} ({result.rows:,} rows, version {result.version})",
        "bold red" if result.alerts else "bold green",
    )
    for alert in result.alerts[:INPUTS_SHOWN]:
        say(f"  - {alert}")
    say(f"Report: {result.report}")
    return NO_GO if result.alerts else 0
