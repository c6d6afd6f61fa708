"""score."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from .options import Common, Repeated, Set, batch_request
from .output import print_json, say, show_findings

if TYPE_CHECKING:
    from ..tasks.scoring.scores import Scored


def score(
    data: str | None = None,
    /,
    *,
    output: str | None = None,
    table: str | None = None,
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
        A .csv, .tsv, .xlsx, .parquet or .jsonl file, or a database URL. Default: in the project's scores folder.
    table
        The database's table, which crispflow makes and adds each batch to. Default: PROJECT_scores.
    model
        Another version: a number, or latest.
    reasons
        How many reasons to give for each row.
    top
        Keep only this many rows, those with the highest scores, sorted and ranked.
    carry
        A column of the batch to copy into the scores. Repeat it for more.
    as_of
        The date to score as of, in place of the rows' own. With [outcome] and no data, every active key.
    force
        Score a batch that looks like the wrong file.
    set
        How to read an unusual batch, such as data.sheet=June, or a related table: tables.orders.source=FILE.
    """
    from ..schemas.errors import BadInput
    from ..tasks.scoring.database import requested_table
    from ..tasks.scoring.scores import Layout, score_to_file, score_to_table

    if top is not None and top < 1:
        raise BadInput("--top must be 1 or more.")
    project, layout = common.project(), Layout(reasons, top, carry or ())
    database = requested_table(output, table, project.name)
    stored, reading = batch_request(project, model, data, set or [], as_of)
    if database:
        scored = score_to_table(stored, reading, database, layout, force)
    else:
        from ..store.batches import score_path
        from ..store.files import plain_name
        from ..tasks.scoring.destination import score_output
        from ..tasks.scoring.pending import as_pending

        if output is None:
            batch = as_pending(reading, stored)
            ending = f"-as-of-{plain_name(as_of)}" if as_of and reading else ""
            ending += f"-v{stored.version}" * (model is not None) + f"-top{top}" * (top is not None)
            output = str(score_path(project, batch.label, batch.digest, f"{ending}.csv"))
        path = Path(os.path.expanduser(output))  # noqa: PTH111 - Path.expanduser raises on an unknown user
        destination = score_output(path, project, stored, layout.carry)
        destination.check([reading.source] if reading else [])
        scored = score_to_file(stored, reading, path, layout, force)
        destination.note()
    return print_json(scored) if common.json else _show(scored, top)


def _show(scored: "Scored", top: int | None) -> None:
    place = f"table {scored.table} of {scored.output}" if scored.table else scored.output
    if scored.already_written:
        return say(
            f"The {place} already has this batch from version {scored.version}, so nothing was added. "
            f"To write it again, delete its rows, where batch = '{scored.batch_id}', or name another --table."
        )
    show_findings(scored.findings)
    warned = f" {scored.warnings:,} have a warning." if scored.warnings else ""
    kept = f", and wrote the {scored.written:,} highest" if top else ""
    say(f"Scored {scored.rows:,} rows with version {scored.version}{kept} into {place}.{warned}")
    for caution in scored.cautions:
        say(caution, "yellow")
    if top and scored.outside:
        text = f"{scored.outside:,} of those {scored.written:,} are outside data.where"
        say(
            f"{text}, and the model learned from no such rows. Leave them out to fill the list with others.",
            "yellow",
        )
    return None
