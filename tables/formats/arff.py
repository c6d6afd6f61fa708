"""Weka's ARFF files, dense or sparse. A nominal attribute keeps its declared levels, in their order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_rows
from ..names import distinct_names
from .text_files import open_text

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attribute:
    name: str
    numeric: bool
    levels: tuple[str, ...] | None

    @property
    def omitted(self) -> str:
        """The value that a sparse row leaves out."""
        return self.levels[0] if self.levels else "0"


def read_arff(path: Path, request: Request) -> Iterator[Block]:
    with open_text(path, request) as stream:
        lines = ((line, tokens) for line, text in enumerate(stream, start=1) if (tokens := _tokens(text)))
        attributes = _attributes(lines, request.label)
        names = distinct_names([attribute.name for attribute in attributes])
        size = block_rows(len(names))
        while True:
            piece = list(islice(lines, size))
            rows = [_values(tokens, attributes, line, request.label) for line, tokens in piece]
            numbers = np.array([line for line, _ in piece], np.int64)
            columns = {
                name: _column([row[index] for row in rows], attributes[index], numbers, request.label)
                for index, name in enumerate(names)
            }
            yield Block(columns, numbers, separator=",")
            if len(piece) < size:
                return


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
            attributes.append(Attribute(_unquoted(rest[0]), kind in ("numeric", "real", "integer"), levels))
    raise BadInput(f"{label} is not an ARFF file: it needs @attribute lines, then @data.")


def _values(tokens: list[str], attributes: list[Attribute], line: int, label: str) -> list[str | None]:
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] == "{" and tokens[-1] == "}" and len(tokens) % 2 == 0:
        given = dict(zip(tokens[1:-1:2], values[2:-1:2], strict=True))
        values = [given.pop(str(index), attribute.omitted) for index, attribute in enumerate(attributes)]
        values += given.values()
    if len(values) != len(attributes):
        raise BadInput(f"{label}: line {line} has {len(values)} values for {len(attributes)} attributes.")
    return values


def _column(values: list[str | None], attribute: Attribute, lines: np.ndarray, label: str) -> pa.ChunkedArray:
    if attribute.levels is None and not attribute.numeric:
        return pa.chunked_array([pa.array(values, pa.string())])
    codes = {level: code for code, level in enumerate(attribute.levels or ())}
    read = float if attribute.numeric else codes.__getitem__
    typed = []
    try:
        for value in values:
            typed.append(None if value is None else read(value))
    except (KeyError, ValueError):
        pass
    if len(typed) < len(values):
        raise BadInput(
            f"{label}: line {lines[len(typed)]} has a value that @attribute {attribute.name} does not allow."
        )
    if attribute.numeric:
        return pa.chunked_array([pa.array(typed, pa.float64())])
    levels = pa.array(attribute.levels, pa.string())
    return pa.chunked_array([pa.DictionaryArray.from_arrays(pa.array(typed, pa.int32()), levels)])
