"""Charts as SVG. Their text is real text, so the reader's own fonts draw any script."""

from .axis import Axis
from .marks import BLUE, GREY, ORANGE, PALETTE, Bars, Dots, Line, Mark, Note
from .plot import SMALL, plot

__all__ = ["BLUE", "GREY", "ORANGE", "PALETTE", "SMALL", "Axis", "Bars", "Dots", "Line", "Mark", "Note", "plot"]
