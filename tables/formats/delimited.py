"""CSV and its relatives. Arrow parses the regular stretches of a file, and the csv module the others."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ...schemas.errors import BadInput
from ..blocks import Block, Request, may_hold, pc, to_numpy
from .header import Header, Row, find_header, head_rows
from .layout import data_rows, fit_rows
from .text_files import open_text

SEPARATORS = ",;\t|"
SAMPLE_CHARACTERS = 1 << 16
SAMPLE_LINES = 30
BLOCK_CHARACTERS = 1 << 23
PIECES = 8  # of a block, for Arrow's threads
PIECE_BYTES = 1 << 20
LINES_TO_CLOSE = 100
LONGEST_CELL = 1 << 26
QUOTED = re.compile(r'(?<![^,;\t| \n])"[^"]*(?:""[^"]*)*"')


def read_delimited(path: Path, request: Request) -> Iterator[Block]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    with open_text(path, request) as stream:
        separator = _separator(stream, request)
        stream.seek(0)
        rows = (Row(row.line, list(map(str.strip, row.cells))) for row, _ in _rows(stream, separator, 1, request))
        head = list(islice((row for row in rows if row.filled), head_rows(request)))
        header = find_header(head, request)
        stream.seek(0)
        line = _skip_header(stream, separator, header, request)
        usual = max(mode(len(row.cells) for row in head), header.named_width)
        for block in data_rows(_blocks(stream, separator, line, usual, header, request), header, request):
            yield replace(block, separator=separator)


def _separator(stream: TextIO, request: Request) -> str:
    if (stated := request.reading.separator) is not None:
        stated = "\t" if stated in ("\\t", "tab") else stated
        if len(stated) != 1 or not stated.isascii() or stated in '"\r\n\0':
            raise BadInput("data.separator must be one character, such as ; or |, or the word tab.")
        return stated
    text = stream.read(SAMPLE_CHARACTERS) + stream.readline() + stream.readline()
    lines = [re.sub(r"[^,;\t|]+", "x", line) for line in QUOTED.sub("x", text).split("\n") if line.strip()]
    usual = sorted(lines, key=len)[len(lines) * 2 // 3] if lines else "x"
    if usual == "x":
        return ","  # a single column
    # The sniffer needs nineteen lines in twenty to agree, so the table's usual line must outweigh titles and notes.
    sample = [line for line in lines if 3 * len(line.replace("x", "")) >= len(usual.replace("x", ""))][:SAMPLE_LINES]
    sample += [usual] * 20 * len(sample)
    try:
        return csv.Sniffer().sniff("\n".join(sample), SEPARATORS).delimiter
    except csv.Error:
        raise BadInput(f"Cannot tell what separates the columns of {request.label}. Set data.separator.") from None


def _rows(lines: Iterable[str], separator: str, line: int, request: Request) -> Iterator[tuple[Row, int]]:
    """Each row, and the line that follows it."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            taken.append(text.removeprefix("\ufeff"))
            yield taken[-1]
        taken.append("")  # only a row with an open quote reads past the end

    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1:
                # A stray quote swallows the rows after it. A real line break in a cell passes a strict reading.
                list(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            yield Row(line, cells), line + len(taken)
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise BadInput(f'{request.label}: a quote (") on line {line} is never closed. Close it or remove it.') from None


def _skip_header(stream: TextIO, separator: str, header: Header, request: Request) -> int:
    rows = _rows(stream, separator, 1, request)
    return next(following for _, following in rows if following > header.last_line) if header.last_line else 1


def _blocks(stream: TextIO, separator: str, line: int, usual: int, header: Header, request: Request) -> Iterator[Block]:
    width = len(header.names)
    while text := _next_text(stream):
        columns = _regular_columns(text, separator, usual)
        fits = columns is not None and all(extra.null_count == len(extra) for extra in columns[width:])
        if columns and fits and (starts := _row_starts(text, columns, separator, line, request)) is not None:
            columns += [pa.chunked_array([pa.nulls(len(columns[0]), pa.string())])] * (width - usual)
            yield Block(dict(zip(header.names, columns[:width], strict=True)), starts[:-1])
            line = int(starts[-1])
            continue
        rows, end = [], line + text.count("\n")
        for row, following in _rows(chain(io.StringIO(text), stream), separator, line, request):
            rows.append(row)
            line = following
            if line >= end:
                break
        yield fit_rows(rows, header, request)


def _next_text(stream: TextIO) -> str:
    """Whole lines, ending outside quotes if a few more lines will do it."""
    lines = [stream.read(BLOCK_CHARACTERS), stream.readline()]
    quotes = sum(part.count('"') for part in lines if '"' in part)
    while quotes % 2 and lines[-1] and len(lines) < LINES_TO_CLOSE:
        lines.append(stream.readline())
        quotes += lines[-1].count('"')
    text = "".join(lines).removeprefix("\ufeff")
    return f"{text}\n" if text and not text.endswith("\n") else text


def _regular_columns(text: str, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """None unless every row has `width` cells."""
    if separator == " ":
        return None
    quotes = '"' in text
    names = list(map(str, range(width)))
    data = text.encode()
    try:
        columns = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, block_size=max(len(data) // PIECES, PIECE_BYTES)),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=quotes),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return None
    # Arrow takes a quote after a space for part of the cell.
    suspects = [column for column in columns if may_hold(column, ' "')] if quotes else []
    return None if any(pc.any(pc.match_substring_regex(column, '^ +"')).as_py() for column in suspects) else columns


def _row_starts(
    text: str, columns: list[pa.ChunkedArray], separator: str, line: int, request: Request
) -> np.ndarray | None:
    """The line that each row starts on, and then the next line. None if the text ends inside quotes."""
    breaks = np.zeros(len(columns[0]), np.int64)
    for column in columns if '"' in text else ():
        if may_hold(column, "\n"):
            breaks += to_numpy(pc.count_substring(column, "\n").fill_null(0))
    starts = np.concatenate([[0], np.cumsum(breaks + 1)])
    if breaks.any():
        lines = io.StringIO(text).readlines()
        if starts[-1] != len(lines):
            return None
        for row in np.flatnonzero(breaks):
            next(_rows(lines[starts[row] : starts[row + 1]], separator, line + starts[row], request))  # a stray quote?
    return line + starts
