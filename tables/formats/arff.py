"""Weka's ARFF files, dense or sparse. A nominal attribute keeps its declared levels, in their order."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_rows
from ..names import distinct_names
from .limits import check_width
from .text_files import check_lines, numbered_lines, open_text

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
WEIGHT = "instance_weight"
JAVA_DATE = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
DATE_PARTS = {
    "yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A",
    "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip


@dataclass(frozen=True)
class Attribute:
    name: str
    numeric: bool
    levels: tuple[str, ...] | None = None
    date_format: str | None = None  # as strptime takes it

    @property
    def omitted(self) -> str:
        """The value that a sparse row leaves out."""
        return self.levels[0] if self.levels else "0"


def read_arff(path: Path, request: Request) -> Iterator[Block]:
    label = request.label
    with open_text(path, request) as stream:
        check_lines(path, len(_attributes(_lines(stream, label), label)), label)
        # Any row may be the first with a weight, and every block must have the column.
        stream.seek(0)
        ends = (_tokens(text) for _, text in numbered_lines(stream, label) if "}" in text and "@" not in text[:20])
        weighted = any(_has_weight(tokens) for tokens in ends)
        lines = _lines(stream, label)
        attributes = _attributes(lines, label)
        wanted = [*attributes, Attribute(WEIGHT, True)] if weighted else attributes
        names = distinct_names([attribute.name for attribute in wanted])
        size = block_rows(len(names))
        while True:
            piece = list(islice(lines, size))
            rows = [_values(tokens, attributes, line, label) for line, tokens in piece]
            numbers = np.array([line for line, _ in piece], np.int64)
            columns = {
                name: _column([row[index] for row in rows], wanted[index], numbers, label)
                for index, name in enumerate(names)
            }
            yield Block(columns, numbers, separator=",", weight=names[-1] if weighted else None)
            if len(piece) < size:
                return


def _lines(stream: TextIO, label: str) -> Iterator[tuple[int, list[str]]]:
    stream.seek(0)
    return ((line, tokens) for line, text in numbered_lines(stream, label) if (tokens := _tokens(text)))


def _has_weight(tokens: list[str]) -> bool:
    return len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"


def _date_format(pattern: str, line: int, label: str) -> str:
    def part(match: re.Match[str]) -> str:
        if not match[2]:
            return match[0].strip("'").replace("%", "%%")
        if match[2] not in DATE_PARTS:
            raise BadInput(f"{label}: the date format on line {line} has the letter {match[2]}, which is not known.")
        return DATE_PARTS.get(match[0], DATE_PARTS[match[2]])

    return JAVA_DATE.sub(part, pattern)


def _date(date_format: str, text: str) -> dt.datetime:
    moment = dt.datetime.strptime(text, date_format)
    return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _tokens(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), token[1:-1])


def _attributes(lines: Iterator[tuple[int, list[str]]], label: str) -> list[Attribute]:
    attributes = []
    for line, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@attribute":
            kind = rest[1].lower() if len(rest) > 1 else ""
            if kind not in ("{", "numeric", "real", "integer", "string", "date"):
                raise BadInput(f"{label}: the attribute on line {line} must be numeric, nominal, string or date.")
            levels = tuple(dict.fromkeys(map(_unquoted, rest[2:-1]))) if kind == "{" else None
            dates = _date_format(" ".join(map(_unquoted, rest[2:])), line, label) if kind == "date" else None
            attributes.append(Attribute(_unquoted(rest[0]), kind in ("numeric", "real", "integer"), levels, dates))
            check_width(len(attributes), label)
    raise BadInput(f"{label} is not an ARFF file: it needs @attribute lines, then @data.")


def _values(tokens: list[str], attributes: list[Attribute], line: int, label: str) -> list[str | None]:
    """A row's values, and then its weight."""
    tokens, weight = (tokens[:-3], tokens[-2]) if _has_weight(tokens) else (tokens, "1")
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] == "{" and tokens[-1] == "}" and len(tokens) % 2 == 0:
        given = dict(zip(tokens[1:-1:2], values[2:-1:2], strict=True))
        values = [given.pop(str(index), attribute.omitted) for index, attribute in enumerate(attributes)]
        values += given.values()
    if len(values) != len(attributes):
        raise BadInput(f"{label}: line {line} has {len(values)} values for {len(attributes)} attributes.")
    return [*values, weight]


def _column(values: list[str | None], attribute: Attribute, lines: np.ndarray, label: str) -> pa.ChunkedArray:
    if attribute.levels is not None:
        read, kind = {level: code for code, level in enumerate(attribute.levels)}.__getitem__, pa.int32()
    elif attribute.date_format:
        read, kind = partial(_date, attribute.date_format), pa.timestamp("us")
    else:
        read, kind = (float, pa.float64()) if attribute.numeric else (str, pa.string())
    typed = []
    with suppress(KeyError, ValueError, re.error):
        for value in values:
            typed.append(None if value is None else read(value))
    if len(typed) < len(values):
        raise BadInput(
            f"{label}: line {lines[len(typed)]} has a value that @attribute {attribute.name} does not allow."
        )
    array = pa.array(typed, kind)
    if attribute.levels is not None:
        array = pa.DictionaryArray.from_arrays(array, pa.array(attribute.levels, pa.string()))
    return pa.chunked_array([array])
