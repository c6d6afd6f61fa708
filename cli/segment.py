"""segment."""

from typing import Literal

from .options import BriefOptions, Common, Set
from .output import print_json, say, show_findings, show_table

NAMES_SHOWN = 10


def segment(
    source: str,
    /,
    *,
    k: int | None = None,
    distance: Literal["euclidean", "cosine", "gower"] | None = None,
    seed: int | None = None,
    target: str | None = None,
    set: Set | None = None,
    common: Common = Common(),
) -> None:
    """Group a table's rows into segments, and describe each.

    Parameters
    ----------
    source
        A table, a brief (.toml), or an example.
    k
        The number of segments. Default: chosen by silhouette.
    distance
        Default: gower if a category is used, and else euclidean.
    seed
        For the sample and the starts. Default: the brief's, or 0.
    target
        A column to describe for each segment, but not to group by.
    set
        KEY=VALUE for a setting of the brief, such as data.drop=Notes. Repeat it for more.
    """
    settings = [*(set or []), *([] if seed is None else [f"modelling.seed={seed}"])]
    brief = BriefOptions(target=target, set=settings).brief(source, common.name)
    common.start_prefect()
    from ..flows.segmentation import segment as segment_flow
    from ..report.figures import listed, percent
    from ..tasks.segmentation import check_request

    check_request(k, distance)  # a bad request need not wait for the server
    result = segment_flow(brief, k, distance, common.workspace)
    if common.json:
        return print_json(result)
    headers = ["segment", "rows", "share", "description", *([result.target] if result.target else [])]
    rows = (
        [str(part.segment), f"{part.rows:,}", percent(part.rows / result.rows), part.description, part.outcome or ""]
        for part in result.segments
    )
    show_table(headers, (row[: len(headers)] for row in rows), headers[:3])
    show_findings(result.findings)
    say(f"\n{result.summary} Silhouette: {result.silhouette:.2f}.", "bold")
    for reason, names in result.left_out_by_reason().items():
        say(f"Left out {reason}: {listed(names, NAMES_SHOWN)}.", "dim")
    return say(f"Assignments: {result.assignments}\nReport: {result.report}")
