"""Spans of time as a brief writes them, such as "90d"."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator

if TYPE_CHECKING:
    from pandas import DateOffset

UNITS = {"h": "hours", "d": "days", "w": "weeks", "mo": "months", "y": "years"}
SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400, "mo": 2_629_746, "y": 31_556_952}
SPAN = re.compile(rf"\s*(\d{{1,5}})\s*({'|'.join(UNITS)})\s*")


@dataclass(frozen=True)
class Span:
    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if (match := SPAN.fullmatch(text.lower())) is None:
            raise ValueError(f"'{text}' is not a span. Write a whole number with h, d, w, mo or y, such as '90d'")
        return cls(int(match[1]), match[2])

    @property
    def offset(self) -> "DateOffset":
        from pandas import DateOffset

        return DateOffset(**{UNITS[self.unit]: self.count})  # pyright: ignore[reportArgumentType]

    @property
    def seconds(self) -> int:
        """With months and years of average length."""
        return self.count * SECONDS[self.unit]

    @property
    def in_words(self) -> str:
        return f"{self.count} {UNITS[self.unit].removesuffix('s' * (self.count == 1))}"

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"


SpanText = Annotated[str, AfterValidator(lambda text: str(Span.parse(text)))]
