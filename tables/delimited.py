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

from ..schemas.errors import BadInput
from .blocks import Block, Request
from .header import Header, Row, find_header, head_rows
from .layout import data_rows, fit_rows
from .text_files import open_text

SEPARATORS = ",;\t|"
SAMPLE_CHARACTERS = 1 << 16
SAMPLE_LINES = 30
BLOCK_CHARACTERS = 1 << 23
PIECES = 8  # of a block, for Arrow's threads
PIECE_BYTES = 1 << 20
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
    while text := stream.read(BLOCK_CHARACTERS) + stream.readline():
        text = text.removeprefix("\ufeff") + ("" if text.endswith("\n") else "\n")
        columns = _regular_columns(text, separator, usual)
        end = line + (text.count("\n") if columns is None else len(columns[0]))
        width = len(header.names)
        if columns is not None and all(extra.null_count == len(extra) for extra in columns[width:]):
            columns += [pa.chunked_array([pa.nulls(end - line, pa.string())])] * (width - usual)
            yield Block(dict(zip(header.names, columns[:width], strict=True)), np.arange(line, end))
            line = end
            continue
        rows = []
        for row, following in _rows(chain(io.StringIO(text), stream), separator, line, request):
            rows.append(row)
            line = following
            if line >= end:
                break
        yield fit_rows(rows, header, request)


def _regular_columns(text: str, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """None unless every line is one row of `width` cells."""
    quotes = '"' in text
    if separator == " " or (quotes and (f'{separator} "' in text or '  "' in text or '\n "' in text)):
        return None  # Arrow takes a quote after a space for part of the cell
    names = list(map(str, range(width)))
    data = text.encode()
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, block_size=max(len(data) // PIECES, PIECE_BYTES)),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=quotes),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quotes and (len(table) != text.count("\n") or "\n" in (table.column(width - 1)[-1].as_py() or "")):
        return None
    return table.columns
