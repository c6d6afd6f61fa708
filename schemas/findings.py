"""What the guards found. The terminal, the artifacts and the report only render these."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import Field, model_validator

from .record import Record

Severity = Literal["info", "warning", "error"]


class Code(StrEnum):
    LEAK = "leak"
    SUSPICIOUS = "suspicious"
    IDENTIFIER = "identifier"
    CONSTANT = "constant"
    DUPLICATE_COLUMN = "duplicate_column"
    MOSTLY_MISSING = "mostly_missing"
    FREE_TEXT = "free_text"
    DUPLICATE_ROWS = "duplicate_rows"
    REPEATED_ENTITY = "repeated_entity"
    MISSING_NOT_AT_RANDOM = "missing_not_at_random"
    MISSING_TARGET = "missing_target"
    SENTINEL = "sentinel"
    UNPARSED = "unparsed"
    RARE_CLASS = "rare_class"
    IMBALANCE = "imbalance"
    TOO_FEW_ROWS = "too_few_rows"
    RULE_BROKEN = "rule_broken"
    TIME_COLUMN = "time_column"
    LAYOUT = "layout"
    MERGED_LEVELS = "merged_levels"
    DELETION_BIAS = "deletion_bias"
    CANDIDATE_FAILED = "candidate_failed"
    NOT_CHECKED = "not_checked"
    IMMATURE = "immature"
    OUTLIER = "outlier"
    BUILT = "built"
    UNMATCHED_KEY = "unmatched_key"
    REPEATED_KEY = "repeated_key"
    UNTIMED_EVENTS = "untimed_events"
    STALE_EVENTS = "stale_events"
    ODD_CELLS = "odd_cells"
    TARGET = "target"
    POSITIVE_CLASS = "positive_class"
    TIME_ZONE = "time_zone"
    FAIRNESS = "fairness"
    RELEASE = "release"


class Cell(Record):
    """One offending cell. `line` is its line in the file, or its row number where there is no file."""

    line: int
    value: str


class Finding(Record):
    """`message` says what was done, and quotes no cell: only the terminal and report.html print `cells`."""

    code: Code
    severity: Severity
    column: str | None = None
    message: str
    cells: tuple[Cell, ...] = Field(default=(), exclude=True, repr=False)


class Answer(Record):
    """One answer to a question: what it means, and what it changes in the brief."""

    words: str  # such as "Yes, it is known before the outcome"; empty in versions stored without them
    settings: tuple[str, ...]  # each as KEY = VALUE, which a brief and --set both take
    removes: tuple[str, ...] = ()  # the keys of settings that must go, such as data.target


def answer(words: str, *settings: str) -> Answer:
    return Answer(words=words, settings=settings)


class Question(Record):
    """What the data cannot settle. While one is open, the decision is at best `review`."""

    code: Code
    column: str | None
    message: str
    choices: tuple[Answer, ...] = ()
    answers: tuple[str, ...] = ()  # of each choice, its settings with one on a line
    with_it: float | None = None  # of a suspicious column, after a run: cross-validated, on the scorecard's scale
    without_it: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_both_forms(cls, given: Any) -> Any:
        """A question is asked with `choices`. Earlier versions stored only `answers`."""
        if not isinstance(given, dict):
            return given
        choices = [Answer.model_validate(choice) for choice in given.get("choices", ())]
        choices = choices or [answer("", setting) for setting in given.get("answers", ())]
        return given | {"choices": choices, "answers": ["\n".join(choice.settings) for choice in choices]}
