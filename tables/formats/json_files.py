"""JSON Lines, and JSON documents that hold a table. A key that a record leaves out is a blank."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_of_rows, block_rows, cell_text
from ..names import distinct_names, name_key, quoted
from .header import Row
from .layout import table_of_rows
from .limits import LONGEST_LINE, SMALL_UNPACKED, check_sparse, check_width
from .nested import Fields
from .packed import unpacked_size
from .text_files import format_suffix, numbered_lines, open_text

FIRST_KEYS = re.compile(r"\[?\s*\{[^{}]*+")  # of the first object, up to any that is nested in it
KEY = re.compile(r'(?<!\\)":')

Records = Callable[[], Iterable[tuple[int, dict[str, Any]]]]


def read_json(path: Path, request: Request) -> Iterator[Block]:
    size = unpacked_size(path, request.label)
    with open_text(path, request) as stream:
        start = stream.read(LONGEST_LINE).lstrip()
        if first := FIRST_KEYS.match(start):
            check_width(len(KEY.findall(first[0])), request.label)
        if _holds_lines(start, format_suffix(path)):
            yield from _blocks(lambda: _lines(stream, request.label), size, request.label)
            return
        rows = _table_in(_document(stream, size, request.label), size, request)
    if rows and all(isinstance(row, list) for row in rows):
        check_width(width := max(map(len, rows)), request.label)
        check_sparse(len(rows), width, size, request.label)
        yield from table_of_rows([Row(line, list(map(cell_text, row))) for line, row in enumerate(rows, 1)], request)
    elif all(isinstance(row, dict) for row in rows):
        yield from _blocks(lambda: enumerate(rows, start=1), size, request.label)
    else:
        raise BadInput(
            f'{request.label} is not a table: give a list of objects, such as [{{"age": 31}}, {{"age": 45}}].'
        )


def _blocks(records: Records, size: int, label: str) -> Iterator[Block]:
    fields = Fields((record for _, record in records()), label)
    if not fields.names:
        raise BadInput(f"{label} is empty.")
    check_sparse(fields.records, len(fields.names), size, label)
    names, remaining = distinct_names(fields.names), iter(records())
    while piece := list(islice(remaining, block_rows(len(names)) // 4)):
        yield block_of_rows(names, [fields.row(record) for _, record in piece], (line for line, _ in piece))


def _object(text: str) -> dict[str, Any] | None:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _holds_lines(start: str, suffix: str) -> bool:
    first, _, rest = start.partition("\n")
    if first.startswith("["):
        return False
    return suffix in (".jsonl", ".ndjson") or (bool(rest.strip()) and _object(first) is not None)


def _lines(stream: TextIO, label: str) -> Iterator[tuple[int, dict[str, Any]]]:
    stream.seek(0)
    for line, text in numbered_lines(stream, label):
        if text.isspace():
            continue
        if (record := _object(text)) is None:
            raise BadInput(f"{label}: line {line} is not a JSON object. JSON Lines has one whole object on each line.")
        yield line, record


def _document(stream: TextIO, size: float, label: str) -> Any:
    if size > SMALL_UNPACKED:  # a document is parsed whole, at several times its size
        raise BadInput(
            f"{label} is one JSON document of {size / 1e6:,.0f} MB, and the limit is {SMALL_UNPACKED / 1e6:.0f} MB. "
            "Export it as JSON Lines, with one object on each line, or as Parquet."
        )
    stream.seek(0)
    try:
        return json.load(stream)
    except json.JSONDecodeError as error:
        fault = f"{error.msg.removesuffix(' at').lower()} at line {error.lineno}, character {error.colno}"
    except RecursionError:
        fault = "it is nested too deeply"
    raise BadInput(f"{label} is not valid JSON: {fault}. Correct it, or export it again.")


def _table_in(document: Any, size: int, request: Request) -> list[Any]:
    """The rows of a document: a list, any layout of pandas' to_json, or a list of objects under some key."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if all(isinstance(document.get(key), list) for key in ("columns", "data")):
        return [document["columns"], *document["data"]]
    if values and all(isinstance(value, dict) for value in values) and not any(map(_lists_in, values)):
        return values if _keyed_by_row(document, request) else _transposed(document, size, request.label)
    if any(name_key(key) in request.expected and not isinstance(document[key], list | dict) for key in document):
        return [document]
    if len(lists := _lists_in(document)) > 1:
        raise BadInput(f"{request.label} holds several tables: {quoted(list(lists))}. Export one of them alone.")
    if lists:
        return next(iter(lists.values()))
    if values and all(isinstance(value, list) for value in values):
        return _transposed({name: dict(enumerate(cells)) for name, cells in document.items()}, size, request.label)
    return [document]


def _lists_in(document: dict[str, Any], depth: int = 3) -> dict[str, list[Any]]:
    """The lists of objects. One under `data` is the table, whatever describes it."""
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    lists = {key: value for key, value in lists.items() if isinstance(value[0], dict)}
    if lists or not depth:
        return {"data": lists["data"]} if "data" in lists else lists
    inner = (_lists_in(value, depth - 1) for value in document.values() if isinstance(value, dict))
    return {key: value for found in inner for key, value in found.items()}


def _keyed_by_row(document: dict[str, dict[str, Any]], request: Request) -> bool:
    """Whether the outer keys are rows and the inner ones columns. pandas' default is the other way round."""
    outer, inner = document.keys(), next(iter(document.values())).keys()
    for are_names in (
        lambda keys: not request.expected.isdisjoint(map(name_key, keys)),
        lambda keys: not all(map(str.isdecimal, keys)),
    ):
        if are_names(outer) != are_names(inner):
            return are_names(inner)
    return len(outer) > len(inner)


def _transposed(columns: dict[str, dict[Any, Any]], size: int, label: str) -> list[dict[str, Any]]:
    check_width(len(columns), label)
    keys = dict.fromkeys(key for cells in columns.values() for key in cells)
    check_sparse(len(keys), len(columns), size, label)
    return [{name: cells.get(key) for name, cells in columns.items()} for key in keys]
