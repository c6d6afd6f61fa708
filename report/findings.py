"""Findings and questions as lists of bounded length, the gravest first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..schemas.findings import Answer, Code, Finding, Question
from .blocks import Block, Bullets, CodeBlock, Details, Text
from .figures import count, decimal, listed, short

FIRST_OF_A_KIND = 3
MOST_FIRST = 45
MOST_FOLDED = 20
MOST_CELLS = 5
FIRST_QUESTIONS = 3
LONGEST_MESSAGE = 400
SEVERITIES = ("error", "warning", "info")
# Within a severity these come first, since they say that the figures may mislead.
GRAVEST = (Code.SUSPICIOUS, Code.LEAK, Code.RELEASE, Code.DELETION_BIAS, Code.NOT_CHECKED, Code.TOO_FEW_ROWS)
TITLES = {
    Code.LEAK: "Gives the answer away",
    Code.SUSPICIOUS: "Suspiciously good",
    Code.DUPLICATE_COLUMN: "Copied column",
    Code.DUPLICATE_ROWS: "Copied rows",
    Code.REPEATED_ENTITY: "Repeated key",
    Code.MISSING_NOT_AT_RANDOM: "Telling gaps",
    Code.MISSING_TARGET: "Rows left out",
    Code.SENTINEL: "Code for missing",
    Code.UNPARSED: "Unreadable cells",
    Code.IMBALANCE: "Uneven classes",
    Code.IMMATURE: "Unripe outcomes",
    Code.OUTLIER: "Wild value",
    Code.RELEASE: "Release check",
    Code.TIME_COLUMN: "Time",
    Code.MERGED_LEVELS: "Merged spellings",
}


def title_of(code: Code) -> str:
    return TITLES.get(code, code.replace("_", " ").capitalize())


def gravest_first(findings: Sequence[Finding]) -> list[Finding]:
    def gravity(finding: Finding) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), (*GRAVEST, finding.code).index(finding.code)

    return sorted(findings, key=gravity)


def finding_text(finding: Finding) -> Text:
    cells = [f"line {cell.line:,}: {short(cell.value, 40)}" for cell in finding.cells[:MOST_CELLS]]
    return Text(
        short(finding.message, LONGEST_MESSAGE),
        f"{title_of(finding.code)}.",
        "bad" if finding.severity == "error" else "warn" if finding.severity == "warning" else "",
        local=" · ".join([*cells, "…"] if len(finding.cells) > MOST_CELLS else cells),
    )


def list_findings(findings: Sequence[Finding]) -> Iterator[Block]:
    """Every kind is in view, however many there are of another."""
    seen: Counter[Code] = Counter()
    first, rest = [], []
    kinds_found = len({finding.code for finding in findings}) or 1
    of_a_kind = min(FIRST_OF_A_KIND, max(1, MOST_FIRST // kinds_found))
    for finding in gravest_first(findings):
        seen[finding.code] += 1
        (first if seen[finding.code] <= of_a_kind else rest).append(finding)
    yield Bullets([finding_text(finding) for finding in first])
    if rest:
        kinds = Counter(finding.code for finding in rest).most_common()
        summary = f"{len(rest):,} more: " + listed([f"{title_of(code).lower()} ({times:,})" for code, times in kinds])
        blocks: list[Block] = [Bullets([finding_text(finding) for finding in rest[:MOST_FOLDED]])]
        if len(rest) > MOST_FOLDED:
            blocks.append(Text(f"Not shown: the other {len(rest) - MOST_FOLDED:,}.", tone="quiet"))
        yield Details(summary, blocks)


def list_questions(questions: Sequence[Question]) -> Iterator[Block]:
    first, rest = questions[:FIRST_QUESTIONS], questions[FIRST_QUESTIONS:]
    yield Text("Put the settings of one answer in the brief, or in quotes after --set, and run again.")
    yield from (block for question in first for block in _question(question))
    if rest:
        blocks = [block for question in rest[:MOST_FOLDED] for block in _question(question)]
        if len(rest) > MOST_FOLDED:
            blocks.append(Text(f"Not shown: the other {len(rest) - MOST_FOLDED:,}.", tone="quiet"))
        yield Details(count(len(rest), "more question"), blocks)


def _question(question: Question) -> Iterator[Block]:
    text = short(question.message, 2 * LONGEST_MESSAGE)
    if question.without_it is not None:
        figures = f"{decimal(question.with_it)} with it and {decimal(question.without_it)} without it"
        text += f" In cross-validation the model scores {figures}, where 1 is perfect."
    yield Bullets([Text(text, f"{title_of(question.code)}.", "warn")])
    yield CodeBlock("\n".join(map(_as_in_a_brief, question.choices)))


def _as_in_a_brief(choice: Answer) -> str:
    """The words stand in a comment, so that the whole answer can be pasted."""
    remarks = [choice.words, *(f"Take {key} out of the brief" for key in choice.removes)]
    return "\n".join([*(f"# {' '.join(remark.split())}" for remark in remarks if remark), *choice.settings])
