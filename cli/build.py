"""build."""

from pathlib import Path

from .options import BriefOptions, Common
from .output import print_json, say, show_findings


def build(source: str, /, *, output: Path, options: BriefOptions = BriefOptions(), common: Common = Common()) -> None:
    """Write the table that a brief builds, with every summary, without modelling it.

    Parameters
    ----------
    source
        A brief (.toml), a table, or an example.
    output
        The file to write: .csv, .parquet or any other kind that score writes.
    """
    brief = options.brief(source, common.name)
    from ..tasks.building.output import write_built

    built = write_built(brief, output, sources=[source], workspace=common.workspace)
    if common.json:
        return print_json(built)
    show_findings(built.findings)
    return say(f"\nWrote {built.rows:,} rows and {len(built.columns):,} columns to {output}.")
