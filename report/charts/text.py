"""Text in SVG, which neither wraps nor clips by itself."""

import re
from html import escape
from unicodedata import east_asian_width

FONT_SIZE = 12
NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def width_of(text: str) -> float:
    """An estimate on the wide side, since the font is the reader's."""
    return FONT_SIZE * sum(_ems(letter) for letter in text)


def fitted(text: str, room: float) -> str:
    text = text[: int(room)]
    if width_of(text) <= room:
        return text
    while text and width_of(f"{text}…") > room:
        text = text[:-1]
    return f"{text.rstrip()}…"


def text_at(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{escape(NOT_XML.sub(" ", text))}</text>'


def _ems(letter: str) -> float:
    if east_asian_width(letter) in "WF" or letter in "mwMW%…":
        return 1.0
    if letter in " .,:;'|!iljtfr()":
        return 0.36
    return 0.72 if letter.isupper() else 0.62
