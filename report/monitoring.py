"""The report of a monitoring check."""

from collections.abc import Sequence

from ..schemas.monitoring import MonitorResult
from .blocks import Bullets, Document, Text
from .html import to_html
from .markdown import to_markdown


def monitor_html(result: MonitorResult, history: Sequence[MonitorResult]) -> str:
    return to_html(_document(result, history))


def monitor_markdown(result: MonitorResult, history: Sequence[MonitorResult]) -> str:
    return to_markdown(_document(result, history))


def _document(result: MonitorResult, history: Sequence[MonitorResult]) -> Document:
    return Document(result.name, result.status, [Bullets([Text(alert) for alert in result.alerts])])
