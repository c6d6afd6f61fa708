"""The few pieces of SQL that keys and summaries need, as the engine spells them. An export's dialect overrides them."""

from typing import Literal

from ...schemas.spans import Span

DAY = 86_400  # seconds
Sign = Literal["+", "-"]


class Syntax:
    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def lower(self, text: str) -> str:
        return f"LOWER({text})"

    def floor(self, number: str) -> str:
        return f"FLOOR({number})"

    def seconds(self, time: str) -> str:
        """Since 1970."""
        return f"CAST(EXTRACT(EPOCH FROM {time}) AS DOUBLE PRECISION)"

    def shifted(self, time: str, span: Span, sign: Sign) -> str:
        """A month before 31 March is the last of February."""
        return f"({time} {sign} INTERVAL '{span.in_words}')"


ENGINE = Syntax()
