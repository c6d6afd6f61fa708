"""The rows below a header: fit them to it, and take out those that are not data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_of_rows, join, may_hold, pc, to_numpy
from ..notes import Irregularity, Notes
from ..words import TOTAL, fold
from .header import Header, Row, find_header, first_filled, is_figure

HELD_ROWS = 20  # kept back from each block, since only later rows show whether they are a title or a footer
TITLE_ROWS = 5
NOTE = re.compile(r"\W+$|#|.*: |\S+ \S+ \S+")


def fit_rows(rows: Sequence[Row], header: Header, request: Request) -> Block:
    width, named_width = len(header.names), header.named_width
    fitted = []
    for line, cells in rows:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise BadInput(
                f"{request.label}: line {line} has {len(cells)} cells, but the table has {width} columns. "
                "Put quotes around any cell that holds the separator, or set data.separator or data.header."
            )
        if len(cells) < named_width and any(map(str.strip, cells)) and not _is_note(cells):
            request.notes.add(Irregularity.SHORT, line, cells)
        fitted.append(cells if len(cells) == width else (cells + [""] * width)[:width])
    return block_of_rows(header.names, fitted, (row.line for row in rows))


def table_of_rows(rows: Sequence[Row], request: Request) -> Iterator[Block]:
    """From rows that are all in memory, with the header among them."""
    header = find_header(first_filled(rows, request), request)
    return data_rows([fit_rows([row for row in rows if row.line > header.last_line], header, request)], header, request)


def data_rows(blocks: Iterable[Block], header: Header, request: Request) -> Iterator[Block]:
    """The blocks without empty rows, repeats of the header and closing totals."""
    held = block_of_rows(header.names, [], [])
    ready = None
    for block in blocks:
        if ready is not None:
            yield replace(ready, unnamed=header.unnamed)
        block = join([held, _without_empty(block, request.notes)])
        block = _without_repeats(block, header, request.notes)
        cut = max(len(block) - HELD_ROWS, 0)
        ready, held = block.part(0, cut), block.part(cut, len(block))
    held = _without_footer(held, request.notes)
    yield replace(held if ready is None else join([ready, held]), unnamed=header.unnamed)


def _without_empty(block: Block, notes: Notes) -> Block:
    empty = np.arange(len(block))
    for cells in block.columns.values():
        if not len(empty):
            break
        cells = cells if len(empty) == len(block) else cells.take(empty)
        empty = empty[to_numpy(pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True))]
    for line in block.lines[empty]:
        notes.add(Irregularity.EMPTY, line)
    return block.without(empty)


def _without_repeats(block: Block, header: Header, notes: Notes) -> Block:
    repeats = np.arange(len(block))
    named = [(name, written) for name, written in zip(header.names, header.written, strict=True) if written]
    if len(named) < 2:
        return block
    name, written = named[0]
    if not any(
        may_hold(block.columns[name], text) for text in {written, written.lower(), written.upper(), written.title()}
    ):
        return block
    for name, written in named:
        cells = block.columns[name] if len(repeats) == len(block) else block.columns[name].take(repeats)
        same = pc.equal(pc.utf8_lower(pc.utf8_trim(cells, " \t\ufeff\u00a0")), pc.utf8_lower(written))
        repeats = repeats[to_numpy(same.fill_null(False))]
        if not len(repeats):
            return block
    skipped = set(repeats.tolist())
    for repeat in repeats.tolist():
        for above in range(repeat - 1, max(repeat - 1 - TITLE_ROWS, -1), -1):
            filled = list(filter(None, block.row(above)))
            if len(filled) > 1 or any(map(is_figure, filled)):
                break
            skipped.add(above)
    for index in sorted(skipped):
        notes.add(Irregularity.REPEATED_HEADER, block.lines[index], block.row(index))
    return block.without(sorted(skipped))


def _without_footer(block: Block, notes: Notes) -> Block:
    rows = [block.row(index) for index in range(len(block))]
    # Where the first column holds sentences, one alone on its row is a case whose other cells are blank.
    fuller = [row for row in rows if any(row[1:])]
    has_notes = bool(fuller) and not any(NOTE.match(row[0]) for row in fuller if not _is_total(row, block))
    end = len(rows)
    while end > 1 and fuller and ((has_notes and _is_note(rows[end - 1])) or _is_total(rows[end - 1], block)):
        end -= 1
        notes.add(Irregularity.FOOTER, block.lines[end], rows[end])
    return block.part(0, end)


def _is_note(cells: list[str]) -> bool:
    """A remark alone on its row. A key or a name alone is a row of blanks, and stays."""
    return not any(cells[1:]) and NOTE.match(cells[0]) is not None


def _is_total(cells: list[str], block: Block) -> bool:
    label, *others = list(filter(None, cells)) or [""]
    if not TOTAL.fullmatch(fold(label)) or not all(map(is_figure, others)):
        return False
    column = list(block.columns.values())[cells.index(label)]
    return column.to_pylist().count(label) <= 1  # otherwise it is a level
