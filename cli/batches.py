"""score and monitor."""

from pathlib import Path

from .options import NO_GO, Common, Set, batch_reading
from .output import figure, print_json, say, show_findings, show_table

INPUTS_SHOWN = 15


def score(
    data: str,
    /,
    *,
    output: Path | None = None,
    model: str | None = None,
    reasons: int = 0,
    force: bool = False,
    set: Set | None = None,
    common: Common = Common(),
) -> None:
    """Score a batch with the champion.

    Parameters
    ----------
    data
        A file, a glob or a database URL.
    output
        The score file: .csv, .tsv, .xlsx, .parquet or .jsonl. Default: in the project's scores folder.
    model
        Another version: a number, or latest.
    reasons
        How many reasons to give for each row.
    force
        Score a batch that looks like the wrong file.
    set
        How to read an unusual batch, such as data.sheet=June or data.query='select ...'.
    """
    from ..store import load_model
    from ..store.batches import score_path
    from ..tasks.scoring.pending import as_pending
    from ..tasks.scoring.scores import score_to_file

    reading, project = batch_reading(data, set or []), common.project()
    stored = load_model(project.path_of(project.resolve(model)))
    if output is None:
        batch = as_pending(reading, stored)
        output = score_path(project, batch.stem, batch.digest)
    scored = score_to_file(stored, reading, output, reasons, force)
    if common.json:
        return print_json(scored)
    show_findings(scored.findings)
    warned = f" {scored.warnings:,} have a warning." if scored.warnings else ""
    return say(f"Scored {scored.rows:,} rows with version {scored.version} into {scored.output}.{warned}")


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
    rows = ([own.column, f"{own.psi:.3f}", f"{own.limit:.3f}", "drifted" * own.drifted] for own in shown)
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
        + ", ".join(f"{key} {figure(own)}" for key, own in figures.items() if own is not None)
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
