"""Results as HTML and Markdown. Nothing here computes a statistic."""

from .figures import format_figure, metric_title
from .monitoring import monitor_html, monitor_markdown
from .opening.risks import caution_sentences
from .report_data import ReportData
from .run import (
    data_markdown,
    leaderboard_markdown,
    objectives_markdown,
    preparation_markdown,
    render_html,
    render_markdown,
    scorecard_markdown,
)

__all__ = [
    "ReportData",
    "caution_sentences",
    "data_markdown",
    "format_figure",
    "leaderboard_markdown",
    "metric_title",
    "monitor_html",
    "monitor_markdown",
    "objectives_markdown",
    "preparation_markdown",
    "render_html",
    "render_markdown",
    "scorecard_markdown",
]
