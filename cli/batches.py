"""score."""

import os
from pathlib import Path

from .options import Common, Repeated, Set, batch_request
from .output import print_json, say, show_findings


def score(
    data: str | None = None,
    /,
    *,
    output: Path | None = None,
    model: str | None = None,
    reasons: int = 0,
    top: int | None = None,
    carry: Repeated | None = None,
    as_of: str | None = None,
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
    top
        Keep only this many rows, those with the highest scores, sorted and ranked.
    carry
        A column of the batch to copy into the scores. Repeat it for more.
    as_of
        For a model that reads events: the date to score as of. With [outcome] and no data, every active key.
    force
        Score a batch that looks like the wrong file.
    set
        How to read an unusual batch, such as data.sheet=June, or a related table: tables.orders.source=FILE.
    """
    from ..schemas.errors import BadInput
    from ..store.batches import score_path
    from ..store.files import plain_name
    from ..tasks.scoring.destination import score_output
    from ..tasks.scoring.pending import as_pending
    from ..tasks.scoring.scores import Layout, score_to_file

    if top is not None and top < 1:
        raise BadInput("--top must be 1 or more.")
    project = common.project()
    stored, reading = batch_request(project, model, data, set or [], as_of)
    if output is None:
        batch = as_pending(reading, stored)
        ending = f"-as-of-{plain_name(as_of)}" if as_of and reading else ""
        ending += f"-v{stored.version}" * (model is not None) + f"-top{top}" * (top is not None)
        output = score_path(project, batch.label, batch.digest, f"{ending}.csv")
    output = Path(os.path.expanduser(output))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    destination = score_output(output, project, stored, carry or ())
    destination.check([reading.source] if reading else [])
    scored = score_to_file(stored, reading, output, Layout(reasons, top, carry or ()), force)
    destination.note()
    if common.json:
        return print_json(scored)
    show_findings(scored.findings)
    warned = f" {scored.warnings:,} have a warning." if scored.warnings else ""
    kept = f", and wrote the {scored.written:,} highest" if top else ""
    return say(f"Scored {scored.rows:,} rows with version {scored.version}{kept} into {scored.output}.{warned}")
