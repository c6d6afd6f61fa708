"""Axes, marks and a legend, laid out so that they stay legible at a phone's width."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..blocks import Chart
from .axis import Axis
from .marks import FONT_SIZE, INK, Mark, Point, fitted, text_at, width_of

NORMAL, SMALL = (390, 200), (300, 110)  # the whole width, and the height between the axes
LINE = 18
RULE, MUTED = "#e3e7ec", "#566170"
FONT = "system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif"
WIDEST_LABELS = 0.4  # of the width, beside the upright axis
LEAST_LABEL_ROOM = 40


@dataclass(frozen=True)
class _Area:
    across: Axis
    up: Axis
    left: float
    right: float
    top: float
    bottom: float

    def x(self, value: float) -> float:
        return self.left + self.across.share(value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.up.share(value) * (self.bottom - self.top)

    def place(self, point: Point) -> Point:
        return self.x(point[0]), self.y(point[1])


def plot(description: str, across: Axis, up: Axis, marks: Sequence[Mark], size: tuple[int, int] = NORMAL) -> Chart:
    """`description` is read out in place of the picture. Marks are drawn in order, the last on top."""
    width, height = size
    left = min(WIDEST_LABELS * width, max((width_of(label) for _, label in up.ticks), default=0)) + 10
    overhang = width_of(across.ticks[-1][1]) / 2 if across.ruled else 0
    top = LINE + 12 if up.title else 8
    area = _Area(across, up, left, width - max(8, overhang), top, top + height)
    below = area.bottom + LINE * (2 if across.title else 1)
    legend, end = _legend([mark for mark in marks if mark.label], width, below)
    parts = [*_upright(area, width), *_level(area), *(mark.draw(area.place) for mark in marks), *legend]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {end + 6:.0f}" width="{width}" '
        f'height="{end + 6:.0f}" font-family="{FONT}" font-size="{FONT_SIZE}" fill="{MUTED}">'
        '<rect width="100%" height="100%" fill="#fff"/>'  # the Prefect UI may be dark
    )
    return Chart(f"{opening}{''.join(parts)}</svg>", description)


def _upright(area: _Area, width: int) -> Iterator[str]:
    if area.up.title:
        yield text_at(0, FONT_SIZE + 1, fitted(area.up.title, width), "start", f' fill="{INK}"')
    for value, label in area.up.ticks:
        if area.up.ruled:
            yield f'<path d="M{area.left:.1f} {area.y(value):.1f}H{area.right:.1f}" stroke="{RULE}"/>'
        yield text_at(area.left - 8, area.y(value) + 4, fitted(label, area.left - 9), "end")


def _level(area: _Area) -> Iterator[str]:
    axis, span = area.across, area.right - area.left
    room = area.x(axis.ticks[1][0]) - area.x(axis.ticks[0][0]) if len(axis.ticks) > 1 else span
    widest = max((width_of(label) for _, label in axis.ticks), default=0) + 4
    # Numbers are thinned out, never cut. The names of levels are cut, until too little would be left.
    numeric = axis.ruled or all(label[:1].isdigit() or label[:1] == "-" for _, label in axis.ticks)
    every = math.ceil(min(widest, span / 3 if numeric else LEAST_LABEL_ROOM) / room)
    for place, (value, label) in enumerate(axis.ticks):
        if axis.ruled:
            yield f'<path d="M{area.x(value):.1f} {area.top:.1f}V{area.bottom:.1f}" stroke="{RULE}"/>'
        if place % every == 0:
            edge = math.inf if axis.ruled else 2 * min(area.x(value), area.right + 8 - area.x(value))
            yield text_at(area.x(value), area.bottom + LINE - 2, fitted(label, min(edge, every * room - 2)))
    yield f'<path d="M{area.left:.1f} {area.bottom:.1f}H{area.right:.1f}" stroke="{MUTED}" stroke-width=".7"/>'
    if axis.title:
        yield text_at(area.left + span / 2, area.bottom + 2 * LINE - 1, fitted(axis.title, span), more=f' fill="{INK}"')


def _legend(marks: Sequence[Mark], width: int, top: float) -> tuple[list[str], float]:
    parts, x, y = [], 0.0, top + LINE + 4 if marks else top
    for mark in marks:
        label = fitted(mark.label, width - 20)
        if x and x + 18 + width_of(label) > width:
            x, y = 0.0, y + LINE
        parts += [mark.key(x, y - 4), text_at(x + 18, y, label, "start")]
        x += 26 + width_of(label)
    return parts, y
