"""A document as one HTML file that needs nothing else."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .blocks import Document
from .figures import printable


@cache
def templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,  # markup is a subclass, and is kept
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def to_html(document: Document) -> str:
    return templates().get_template("page.html.j2").render(document=document)
