"""registry.json: the champion, and how it came to be."""

from datetime import UTC, datetime
from typing import Literal, Self

from ..schemas.record import Record

Action = Literal["store", "promote", "rollback"]


class Entry(Record):
    """`store` records a version that was not promoted. For a rollback, `version` is the one returned to."""

    action: Action
    version: int
    previous: int | None
    time: str
    reason: str


class Registry(Record):
    format: int = 1
    champion: int | None = None
    history: tuple[Entry, ...] = ()
    notes: dict[int, str] = {}  # by version

    def after(self, action: Action, version: int, reason: str) -> Self:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        entry = Entry(action=action, version=version, previous=self.champion, time=now, reason=reason)
        champion = self.champion if action == "store" else version
        return self.model_copy(update={"champion": champion, "history": (*self.history, entry)})

    def earlier_champion(self) -> int | None:
        line = self.succession()
        return line[-2] if len(line) > 1 else None

    def succession(self) -> list[int]:
        """The champions, oldest first. Each rollback undoes one promotion, so that two in a row go back two."""
        line: list[int] = []
        for entry in self.history:
            if entry.action == "promote":
                line.append(entry.version)
            elif entry.action == "rollback":
                del line[-1:]
        return line
