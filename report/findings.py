"""Findings as a list of bounded length, the gravest first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..schemas.findings import Code, Finding
from .blocks import Block, Bullets, Details, Text
from .figures import listed, short

FIRST_OF_A_KIND = 3
MOST_FOLDED = 20
MOST_CELLS = 5
LONGEST_MESSAGE = 400
SEVERITIES = ("error", "warning", "info")
# Within a severity these come first, since they say that the figures may mislead.
GRAVEST = (Code.SUSPICIOUS, Code.LEAK, Code.DELETION_BIAS, Code.NOT_CHECKED, Code.TOO_FEW_ROWS)
TITLES = {
    Code.LEAK: "Gives the answer away",
    Code.SUSPICIOUS: "Suspiciously good",
    Code.DUPLICATE_COLUMN: "Copied column",
    Code.DUPLICATE_ROWS: "Copied rows",
    Code.REPEATED_ENTITY: "Repeated key",
    Code.MISSING_NOT_AT_RANDOM: "Telling gaps",
    Code.MISSING_TARGET: "No outcome",
    Code.SENTINEL: "Code for missing",
    Code.UNPARSED: "Unreadable cells",
    Code.IMBALANCE: "Uneven classes",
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
    for finding in gravest_first(findings):
        seen[finding.code] += 1
        (first if seen[finding.code] <= FIRST_OF_A_KIND else rest).append(finding)
    yield Bullets([finding_text(finding) for finding in first])
    if rest:
        kinds = Counter(finding.code for finding in rest).most_common()
        summary = f"{len(rest):,} more: " + listed([f"{title_of(code).lower()} ({times:,})" for code, times in kinds])
        blocks: list[Block] = [Bullets([finding_text(finding) for finding in rest[:MOST_FOLDED]])]
        if len(rest) > MOST_FOLDED:
            blocks.append(Text(f"Not shown: the other {len(rest) - MOST_FOLDED:,}.", tone="quiet"))
        yield Details(summary, blocks)
