"""CSV and its relatives, parsed by Arrow a block of lines at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ...schemas.errors import BadInput
from ..blocks import Block, Request, join, may_hold, pc, to_numpy
from ..names import name_key
from .header import Header, Row, find_header, first_filled, head_rows, is_figure
from .layout import data_rows, fit_rows
from .limits import LONGEST_LINE, SHEET_COLUMNS, check_width
from .text_files import START_BYTES, check_lines, open_text, read_line

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 1 << 23
OPEN_QUOTE = r'"[^"]*+(?:""[^"]*+)*+'
QUOTED = rf'{OPEN_QUOTE}"'  # with a ? after it, it may also run on past the end of the text


class Piece(NamedTuple):
    """Consecutive rows: those of the usual width as columns, and the others one by one."""

    usual: Block
    others: list[Row]


def read_delimited(path: Path, request: Request) -> Iterator[Block]:
    with open_text(path, request) as stream:
        separator = _stated_separator(request.reading.separator) or _likely_separator(stream, request)
        head = first_filled(_every_row(stream, separator, request.label), request)
        header = find_header(head, request)
        width = max(mode(len(row.cells) for row in head), header.named_width)
        check_width(width, request.label)
        check_lines(path, width, request.label)
        pieces = _pieces(stream, separator, width, BLOCK_CHARACTERS, request.label)
        if separator == " " and request.reading.separator is None:
            pieces = (_with_every_cell(piece, header, request.label) for piece in pieces)
        for block in data_rows((_fitted(piece, header, request) for piece in pieces), header, request):
            yield replace(block, separator=separator)


def _stated_separator(stated: str | None) -> str | None:
    stated = "\t" if stated in ("\\t", "tab") else stated
    if stated is not None and (len(stated) != 1 or not stated.isascii() or stated in '"\r\n\0'):
        raise BadInput("data.separator must be one character, such as ; or |, or the word tab.")
    return stated


class SeparatorFit(NamedTuple):
    """How well a separator splits the first rows. Of two, the greater is the better."""

    finds_names: bool
    outside_numbers: bool  # not a comma that only ever stands between digits
    rows: int  # split at all, and again where split into the usual number of cells
    width: int
    separator: str


def _likely_separator(stream: TextIO, request: Request) -> str:
    text = stream.read(START_BYTES) + read_line(stream, request.label) + read_line(stream, request.label)
    lines = [line for line in text.split("\n") if line.strip()]
    trained = _stated_separator(request.trained.separator) if request.trained else None
    splits = [split for mark in {*SEPARATORS, trained or ","} - {" "} if (split := _split(lines, mark, request))]
    best = max(splits, default=None)
    if best and (best.finds_names or (best.outside_numbers and best.rows > len(lines))):
        return best.separator
    # Spaces also stand between words, so they must split nearly every row alike, and set figures or quotes apart.
    spaces = _split(lines, " ", request)
    if spaces and spaces.rows > max(1.6 * len(lines), best.rows if best else 0):
        is_table = trained == " " or spaces.finds_names or '" "' in text or any(map(is_figure, lines[-1].split()))
        if is_table and name_key(lines[0].strip('"')) not in request.expected:
            return " "
    return best.separator if best else ","


def _split(lines: list[str], separator: str, request: Request) -> SeparatorFit | None:
    """None unless a third of the rows hold the separator."""
    if not any(separator in line for line in lines):
        return None
    if (marks := lines[0].count(separator)) > 10 * SHEET_COLUMNS:  # too many to be padding, or to be worth parsing
        check_width(marks + 1, request.label)
    columns, rows = _parse(_tidy("\n".join(lines) + "\n", separator), separator, 1)
    if 2 * len(rows) < max(len(columns[0]), 1):
        return None
    width, usual = max(Counter(row.actual_columns for row in rows).items(), key=lambda item: item[::-1])
    _check_width(width, request.label)
    names = (name_key(cell.strip(' "')) for row in rows[: head_rows(request)] for cell in row.text.split(separator))
    texts = [row.text for row in rows if row.actual_columns == width]
    middle = texts[len(texts) // 2]
    if ";" in middle or "\t" in middle:  # decimal commas come with these, and a title may hold a comma too
        texts = [middle]
    outside = separator != "," or any(re.search(r"(?<!\d),|,(?!\d)", text) for text in texts)
    finds_names = bool(request.expected) and not request.expected.isdisjoint(names)
    return SeparatorFit(finds_names, outside, len(rows) + usual, width, separator)


def _check_width(width: int, label: str) -> None:
    if width > SHEET_COLUMNS:  # up to there, most may be the empty columns of a sheet
        check_width(width, label)


def _tidy(text: str, separator: str) -> str:
    """The text without the spaces that Arrow would take for cells, or for the start of a quoted one."""
    text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    if separator == " ":
        gaps = rf"(?m)(?<!\S)({QUOTED}?)|(^[ \t]+|[ \t]++$)|[ \t]{{2,}}|\t"
        return re.sub(gaps, lambda match: match[1] or ("" if match[2] else " "), text)
    start = f"[{re.escape(separator)}\n]"
    # The first pattern starts with plain letters, so it clears a text many times quicker than the second could.
    if re.search(rf' "(?:(?<={start} ")|(?<=  ")|(?<=^ "))', text) and re.search(rf'{start} +"', f"\n{text}"):
        return re.sub(rf"(?:^|(?<={start})) *({QUOTED}?)", r"\1", text)
    return text


def _parse(text: str, separator: str, width: int) -> tuple[list[pa.ChunkedArray], list[Any]]:
    """The columns of the rows with `width` cells, and Arrow's record of each other row."""
    data, names, others = text.encode(), list(map(str, range(width))), []
    types = dict.fromkeys(names, pa.string())
    convert = arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False)
    parse = arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values='"' in text)
    try:
        read = arrow_csv.ReadOptions(column_names=names)
        return arrow_csv.read_csv(pa.BufferReader(data), read, parse, convert).columns, []
    except pa.ArrowInvalid:  # Arrow numbers the rows that it sets aside only when it works on one thread
        read = arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False)
        parse.invalid_row_handler = lambda row: others.append(row) or "skip"
        return arrow_csv.read_csv(pa.BufferReader(data), read, parse, convert).columns, others


def _pieces(stream: TextIO, separator: str, width: int, size: int, label: str) -> Iterator[Piece]:
    stream.seek(0)
    line, unfinished = 1, ""
    while more := stream.read(size) + read_line(stream, label):
        text = _tidy(unfinished + more + ("" if more.endswith("\n") else "\n"), separator)
        columns, others = _parse(text, separator, width)
        is_usual = np.ones(len(columns[0]) + len(others), bool)
        is_usual[[row.number - 1 for row in others]] = False
        breaks = np.zeros(len(is_usual), np.int64)
        for column in columns if '"' in text else ():
            if may_hold(column, "\n"):
                breaks[is_usual] += to_numpy(pc.count_substring(column, "\n").fill_null(0))
        breaks[~is_usual] = [row.text.count("\n") for row in others]
        starts = line + np.concatenate([[0], np.cumsum(breaks + 1)])
        unfinished = _unfinished(text, starts, separator, label) if '"' in text else ""
        line = int(starts[-2 if unfinished else -1])
        usual = Block(dict(zip(map(str, range(width)), columns, strict=True)), starts[:-1][is_usual])
        others = [row for row in others if starts[row.number - 1] < line]
        yield Piece(usual.part(0, int((usual.lines < line).sum())), _rows_of(others, starts, separator, label))
        if len(unfinished) > LONGEST_LINE:
            break
        size = max(size, len(unfinished))  # so that a long cell is not parsed over and over
    if unfinished:
        raise _open_quote(line, label)


def _unfinished(text: str, starts: np.ndarray, separator: str, label: str) -> str:
    """The last row, if the text ends inside its quotes. A stray quote that swallows rows before that is refused."""
    mark, first = re.escape(separator), starts[0]
    cell = rf'(?:{QUOTED} *|[^"{mark}\n][^{mark}\n]*+|)'
    rows = np.flatnonzero(np.diff(starts) > 1)
    whole, last = re.compile(rf"{cell}(?:{mark}{cell})*+"), len(starts) - 2
    lines = text.split("\n", starts[last] - first) if len(rows) else [text[text.rfind("\n", 0, -1) + 1 :]]
    for row in rows[rows < last]:
        if not whole.fullmatch("\n".join(lines[starts[row] - first : starts[row + 1] - first])):
            raise _open_quote(int(starts[row]), label)
    ending = lines[-1]
    if re.fullmatch(rf"(?:{cell}{mark})*{OPEN_QUOTE}", ending):
        return ending
    if last in rows and not whole.fullmatch(ending[:-1]):
        raise _open_quote(starts[last], label)
    return ""


def _open_quote(line: int, label: str) -> BadInput:
    return BadInput(f'{label}: a quote (") on line {line} is never closed. Close it or remove it.')


def _rows_of(others: list[Any], starts: np.ndarray, separator: str, label: str) -> list[Row]:
    """Rows that were set aside, parsed again with those of their width."""
    by_width = defaultdict(list)
    for row in others:
        by_width[row.actual_columns].append(row)
    rows = []
    for width, alike in by_width.items():
        _check_width(width, label)
        columns, _ = _parse("".join(f"{row.text}\n" for row in alike), separator, width)
        rows += _rows(columns, starts[[row.number - 1 for row in alike]])
    return sorted(rows)


def _rows(columns: list[pa.ChunkedArray], lines: np.ndarray) -> list[Row]:
    cells = zip(*(column.to_pylist() for column in columns), strict=True)
    return [Row(line, [cell or "" for cell in row]) for line, row in zip(lines.tolist(), cells, strict=True)]


def _every_row(stream: TextIO, separator: str, label: str) -> Iterator[Row]:
    for usual, others in _pieces(stream, separator, 1, START_BYTES, label):
        yield from sorted(_rows(list(usual.columns.values()), usual.lines) + others)


def _with_every_cell(piece: Piece, header: Header, label: str) -> Piece:
    """Between spaces nothing shows which cell a short row lacks."""
    for line, cells in piece.others:
        if line > header.last_line and len(cells) < header.named_width and any(map(is_figure, cells)):
            raise BadInput(
                f"{label} seems to be separated by spaces, but line {line} has {len(cells)} cells for "
                f"{header.named_width} names. Write NA for a blank, and put quotes around names that hold spaces."
            )
    return piece


def _fitted(piece: Piece, header: Header, request: Request) -> Block:
    """The rows below the header, in their order and under its names."""
    usual = piece.usual.part(int((piece.usual.lines <= header.last_line).sum()), len(piece.usual))
    others = [row for row in piece.others if row.line > header.last_line]
    columns, width = list(usual.columns.values()), len(header.names)
    if any(extra.null_count < len(extra) for extra in columns[width:]):
        return fit_rows(sorted(_rows(columns, usual.lines) + others), header, request)
    columns += [pa.chunked_array([pa.nulls(len(usual), pa.string())])] * (width - len(columns))
    block = Block(dict(zip(header.names, columns[:width], strict=True)), usual.lines)
    if not others:
        return block
    block = join([block, fit_rows(others, header, request)])
    return block.taken(np.argsort(block.lines))
