"""score."""

from pathlib import Path

from .options import Common, Set, batch_reading
from .output import print_json, say, show_findings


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
