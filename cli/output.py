"""Printing. Users' text is never read as markup, and cannot send control codes to the terminal."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, zip_longest
from typing import Any

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
CELLS_SHOWN = 8
FINDINGS_OF_A_KIND = 5
SEVERITIES = {"error": "red", "warning": "yellow", "info": "dim"}


def _console(stderr: bool = False) -> Any:
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 160)


def say(text: str = "", style: str | None = None, stderr: bool = False) -> None:
    _console(stderr).print(CONTROL.sub(" ", text), style=style, soft_wrap=True)


def print_text(text: str) -> None:
    """For a file or a pipe, as it is, but with each control code spelled out."""
    print(CONTROL.sub(lambda code: f"\\x{ord(code[0]):02x}", text), end="", flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value.model_dump(mode="json") if hasattr(value, "model_dump") else value, indent=2), flush=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str] = ()) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        table.add_column(header, justify="right" if header in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(CONTROL.sub(" ", cell) for cell in row))
    _console().print(table)


def show_findings(findings: Iterable[Any]) -> None:
    ordered = sorted(findings, key=lambda finding: (list(SEVERITIES).index(finding.severity), finding.code))
    if ordered:
        say("\nFindings", "bold")
    for (severity, code), group in groupby(ordered, lambda finding: (finding.severity, finding.code)):
        alike = list(group)
        for finding in alike[:FINDINGS_OF_A_KIND]:
            say(f"  {severity} {code}: {finding.message}", SEVERITIES[severity])
            if finding.cells:
                say(f"    {_cells(finding)}", "dim")
        if len(alike) > FINDINGS_OF_A_KIND:
            say(f"  and {len(alike) - FINDINGS_OF_A_KIND:,} more of {code}; --json lists them all", "dim")


def show_error(message: str, findings: Sequence[Any]) -> None:
    """A message with one line for each finding has the cells under each line. Otherwise they follow it, by column."""
    paired = len(lines := message.splitlines()) == len(findings)
    for line, finding in zip_longest(lines if paired else [message], findings):
        if line:
            say(line, "red", stderr=True)
        if finding and finding.cells:
            say(f"  {'' if paired else f'{finding.column or finding.code}:  '}{_cells(finding)}", stderr=True)


def _cells(finding: Any) -> str:
    return "    ".join(f"line {cell.line}: {cell.value[:60]}" for cell in finding.cells[:CELLS_SHOWN])


def figure(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.5g}"
