"""Errors that are the input's fault, not ours. Their text holds no rows and no credentials."""

from collections.abc import Iterable
from difflib import get_close_matches

from .findings import Finding


class BadInput(Exception):
    """A file, brief or argument that cannot be used. Offending cells travel in `findings`, never in the text."""

    exit_status = 2

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = tuple(findings)


class SourceUnavailable(BadInput):
    """A passing fault, such as a database that is down. Reading is retried."""


class NoRows(BadInput):
    """A batch with a header and nothing else. For a schedule that means there is nothing new."""


class RejectedBatch(BadInput):
    """A batch so unlike the training rows that it is probably the wrong file."""

    exit_status = 3


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with its leading space, that suggests the nearest choice; empty when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
