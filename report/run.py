"""The report of a run."""

from .blocks import Bullets, Document, Text
from .html import to_html
from .markdown import to_markdown
from .story import Story


def render_html(story: Story) -> str:
    return to_html(_document(story))


def render_markdown(story: Story) -> str:
    return to_markdown(_document(story))


def _document(story: Story) -> Document:
    result = story.result
    checks = Bullets([Text(check.sentence) for check in result.checks])
    return Document(result.name, f"Version {result.version}", [Text(result.description, result.decision), checks])
