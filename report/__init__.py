"""Results as HTML and Markdown. Nothing here computes a statistic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
_MODULES = {
    "ReportData": "report_data",
    "caution_sentences": "opening.risks",
    "format_figure": "figures",
    "metric_title": "figures",
    "monitor_html": "monitoring",
    "monitor_markdown": "monitoring",
}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that a command that only formats a figure loads no section."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f".{_MODULES.get(name, 'run')}", __name__), name)
