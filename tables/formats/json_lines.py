"""JSON Lines: one object a line. A key that a line leaves out is a blank."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_of_rows, block_rows
from ..names import distinct_names
from .limits import check_width
from .text_files import open_text


def read_json_lines(path: Path, request: Request) -> Iterator[Block]:
    with open_text(path, request) as stream:
        # A key may first appear on the last line, and every block must have it.
        keys: dict[str, Any] = {}
        for _, record in _records(stream, request.label):
            keys.update(record)
            check_width(len(keys), request.label)
        if not keys:
            raise BadInput(f"{request.label} is empty.")
        names = distinct_names(list(keys))
        stream.seek(0)
        records = _records(stream, request.label)
        while piece := list(islice(records, block_rows(len(keys)) // 4)):
            rows = [list(map(record.get, keys)) for _, record in piece]
            yield block_of_rows(names, rows, (line for line, _ in piece))


def _records(stream: TextIO, label: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(stream, start=1):
        if text.isspace():
            continue
        try:
            record = json.loads(text)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise BadInput(f"{label}: line {line} is not a JSON object. JSON Lines has one whole object on each line.")
        yield line, record
