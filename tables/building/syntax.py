"""The one piece of SQL that keys need and that databases spell differently. An export's dialect overrides it."""

DAY = 86_400  # seconds


class Syntax:
    def lower(self, text: str) -> str:
        return f"LOWER({text})"


ENGINE = Syntax()
