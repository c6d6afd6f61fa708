"""Segmenting a table."""

from pathlib import Path

import pandas as pd

from ..report.segments import segments_markdown
from ..schemas.brief import Brief
from ..schemas.brief_file import as_brief
from ..schemas.segments import Distance, Segmentation
from ..store import DEFAULT_WORKSPACE, Project
from ..tasks.artifacts import name_this_run, publish
from ..tasks.building.steps import build_table
from ..tasks.segmentation import check_request, choose_columns, describe_segments, find_segments, store_segments
from ..tasks.step import step
from ..tasks.withheld import withhold_lone_levels
from .phase import table_flow


@table_flow("segment")
def segment(
    brief: Brief | str,
    k: int | None = None,
    distance: Distance | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
    table: pd.DataFrame | None = None,
) -> Segmentation:
    """Group the rows of the brief's table, or of `table`, and describe each group."""
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    name_this_run(f"{brief.project}: segment")
    check_request(k, distance)
    project.check_writable()
    built = build_table(brief, table)
    withhold_lone_levels(built.frame)
    columns = step(choose_columns)(built, brief)
    segmenter = step(find_segments)(columns, k, distance, brief.modelling.seed)
    result = step(describe_segments)(brief.project, columns, segmenter)
    result = step(store_segments)(project, result, columns, segmenter)
    publish(brief.project, "segments", segments_markdown(result))
    return result
