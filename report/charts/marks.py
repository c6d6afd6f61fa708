"""What can be drawn on a plot. A mark with a label appears in the legend. SVG text neither wraps nor clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal, TypeAlias
from unicodedata import east_asian_width

from ..figures import printable

BLUE, ORANGE, GREEN, GREY, INK = "#2563a8", "#d2601a", "#1f8a5b", "#98a2b0", "#1c2633"
PALETTE = (BLUE, ORANGE, GREEN, "#9b4f9f", "#c9a100", "#3fb0d0", "#c43d5b", "#6b5b45", "#7f9a2e", "#5b54c7")

Point = tuple[float, float]
Shape = Literal["dot", "ring", "cross"]
Place = Callable[[Point], Point]
FONT_SIZE = 12


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    colour: str = BLUE
    label: str = ""
    dashed: bool = False
    width: float = 2.2

    def draw(self, place: Place) -> str:
        path = " ".join(dict.fromkeys("{:.1f},{:.1f}".format(*place(point)) for point in self.points))
        stroke = 'stroke-width="1.3" stroke-dasharray="5 4"' if self.dashed else f'stroke-width="{self.width:g}"'
        return f'<polyline points="{path}" fill="none" stroke="{self.colour}" {stroke} stroke-linejoin="round"/>'

    def key(self, x: float, y: float) -> str:
        return Line([(x, y), (x + 14, y)], self.colour, dashed=self.dashed).draw(lambda point: point)


@dataclass(frozen=True)
class Dots:
    """Shapes as well as colours tell series apart, also in grey print."""

    points: Sequence[Point]
    colour: str = BLUE
    label: str = ""
    shape: Shape = "dot"
    radius: float = 3.5
    opacity: float = 1.0

    def draw(self, place: Place) -> str:
        r = self.radius
        if self.shape == "cross":
            outline = f"m{-r:g} {-r:g}l{2 * r:g} {2 * r:g}m0 {-2 * r:g}l{-2 * r:g} {2 * r:g}"
        else:
            outline = f"m{-r:g} 0a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0 {-2 * r:g} 0"
        path = "".join("M{:.1f} {:.1f}".format(*place(point)) + outline for point in self.points)
        paint = f'fill="{self.colour}"'
        if self.shape != "dot":
            paint = f'fill="none" stroke="{self.colour}" stroke-width="1.4"'
        return f'<path d="{path}" {paint} opacity="{self.opacity:g}"/>' if path else ""

    def key(self, x: float, y: float) -> str:
        return Dots([(x + 8, y)], self.colour, shape=self.shape).draw(lambda point: point)


@dataclass(frozen=True)
class Bars:
    """Each bar rises from 0, between two of `edges`."""

    edges: Sequence[float]
    heights: Sequence[float]
    colour: str = BLUE
    label: str = ""
    gap: float = 1.0

    def draw(self, place: Place) -> str:
        path = ""
        for start, end, height in zip(self.edges, self.edges[1:], self.heights, strict=False):
            (left, bottom), (right, top) = place((start, 0)), place((end, height))
            inset = min(self.gap, (right - left) / 3) / 2
            if height:
                path += f"M{left + inset:.1f} {bottom:.1f}V{min(top, bottom - 1):.1f}H{right - inset:.1f}V{bottom:.1f}z"
        return f'<path d="{path}" fill="{self.colour}"/>' if path else ""

    def key(self, x: float, y: float) -> str:
        return f'<rect x="{x + 3:.1f}" y="{y - 5:.1f}" width="10" height="10" fill="{self.colour}"/>'


@dataclass(frozen=True)
class Note:
    """A few words just above a point."""

    point: Point
    text: str
    label: str = ""

    def draw(self, place: Place) -> str:
        x, y = place(self.point)
        halo = f' fill="{INK}" font-size="11" stroke="#fff" stroke-width="3" paint-order="stroke"'
        return text_at(x, y - 4, self.text, more=halo)

    def key(self, x: float, y: float) -> str:
        return ""


Mark: TypeAlias = Line | Dots | Bars | Note


def width_of(text: str) -> float:
    """An estimate on the wide side, since the font is the reader's."""
    return FONT_SIZE * sum(_ems(letter) for letter in text)


def fitted(text: str, room: float) -> str:
    text = printable(text[: int(room)])
    if width_of(text) <= room:
        return text
    while text and width_of(f"{text}…") > room:
        text = text[:-1]
    return f"{text.rstrip()}…"


def text_at(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{escape(printable(text))}</text>'


def _ems(letter: str) -> float:
    if east_asian_width(letter) in "WF" or letter in "mwMW%…":
        return 1.0
    if letter in " .,:;'|!iljtfr()":
        return 0.36
    return 0.72 if letter.isupper() else 0.62
