"""A document as one HTML file that needs nothing else."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from .blocks import Document
from .figures import printable

LONGEST_WORD = 18
PART_OF_A_NAME = re.compile(rf".{{0,{LONGEST_WORD}}}(?:[_./-]|\Z)|.{{1,{LONGEST_WORD}}}", re.DOTALL)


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
    environment.filters["breakable"] = _breakable
    return environment


def _breakable(text: str) -> Markup:
    """A cell breaks between words. A name too long for that breaks after its separators, and at worst anywhere."""
    words = [
        Markup("<wbr>").join(PART_OF_A_NAME.findall(word)) if len(word) > LONGEST_WORD else word
        for word in printable(text).split(" ")
    ]
    return Markup(" ").join(words)


def to_html(document: Document) -> str:
    return templates().get_template("page.html.j2").render(document=document)
