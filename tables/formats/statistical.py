"""SPSS, SAS and Stata files, with their value labels, declared missing values and dates."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...schemas.contract import blank_for
from ...schemas.errors import BadInput
from ..blocks import Block, Request, column_of, number_text, to_numpy
from ..names import distinct_names
from .limits import CELL_BYTES, check_width
from .statistical_dates import Scale, scale_of

READ_CELLS = 5_000_000  # each read starts from the top of the file, so they are few and large
MAKERS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS transport"}


def read_statistical(kind: str, path: Path, request: Request) -> Iterator[Block]:
    _, described = _read(kind, path, request, metadataonly=True)
    check_width(described.number_columns, request.label)
    names = dict(zip(described.column_names, distinct_names(described.column_names), strict=True))
    labels = described.variable_value_labels or _catalog_labels(path, described, request)
    formats = {} if request.predates(2) else described.original_variable_types
    scales = {name: scale for name, shown in formats.items() if (scale := scale_of(kind, shown))}
    value_labels = {names[name]: _as_text(pairs) for name, pairs in labels.items() if name not in scales}
    rows = max(READ_CELLS // max(len(names), 1), (described.number_rows or 0) // 20)
    for done in count(0, rows):
        data, _ = _read(kind, path, request, row_offset=done, row_limit=rows)
        columns, codes = {}, {}
        for written, name in names.items():
            columns[name], codes[name] = _column(list(data.pop(written)), described.missing_ranges.get(written, []))
            if written in scales and pa.types.is_floating(columns[name].type):
                columns[name], codes[name] = _dates(columns[name], scales[written]), ()
        length = max(map(len, columns.values()), default=0)
        yield Block(columns, np.arange(length) + done + 1, value_labels=value_labels, missing_codes=codes)
        if length < rows or done + length == described.number_rows:
            return


def statistical_size(kind: str, path: Path, request: Request) -> float:
    """These files can be packed inside, so their own size says little."""
    _, described = _read(kind, path, request, metadataonly=True)
    return max((described.number_rows or 0) * described.number_columns * CELL_BYTES, path.stat().st_size)


def _read(kind: str, path: Path, request: Request, **options: Any) -> tuple[Any, Any]:
    import pyreadstat

    options |= {"user_missing": True} if kind == "sav" else {}
    # The library knows only some of the formats of dates, and takes a few of those in the wrong unit.
    options |= {} if kind == "sas7bcat" else {"disable_datetime_conversion": not request.predates(2)}
    try:
        read = getattr(pyreadstat, f"read_{kind}")
        return read(path, encoding=request.reading.encoding, output_format="dict", **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        cause = str(error).rstrip(".") if isinstance(error, pyreadstat.ReadstatError) else "it holds an invalid value"
    raise BadInput(
        f"{request.label} cannot be read as a file of {MAKERS.get(kind, 'SAS formats')}: {cause}. "
        "Export or copy it again. If its letters are at fault, set data.encoding."
    )


def _dates(numbers: pa.ChunkedArray, scale: Scale) -> pa.ChunkedArray:
    distinct, places = np.unique(to_numpy(numbers), return_inverse=True)
    texts = [None if np.isnan(number) else scale.text(number) for number in distinct.tolist()]
    return pa.chunked_array([pa.array(texts, pa.string()).take(places)])


def _catalog_labels(path: Path, described: Any, request: Request) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalog beside the table."""
    catalogs = [file for file in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")) if file.is_file()]
    if path.suffix.lower() != ".sas7bdat" or not catalogs:
        return {}
    formats = _read("sas7bcat", catalogs[0], request)[1].value_labels
    return {name: formats[used] for name, used in described.variable_to_label.items() if used in formats}


def _as_text(labels: dict[Any, str]) -> dict[str, str]:
    return {code.strip() if isinstance(code, str) else number_text(code): label for code, label in labels.items()}


def _column(values: list[Any], missing: list[dict[str, Any]]) -> tuple[pa.ChunkedArray, tuple[float, ...]]:
    """The cells, blank where they are declared missing, and the numbers that stand for that."""
    words = {span["lo"] for span in missing if isinstance(span["lo"], str)}
    column = column_of([None if value != value or value in words else value for value in values])
    spans = [(span["lo"], span["hi"]) for span in missing if not isinstance(span["lo"], str)]
    if not spans or not pa.types.is_floating(column.type):
        return column, ()
    numbers = to_numpy(column).copy()
    codes = {low for low, high in spans if low == high}
    codes.update(code for low, high in spans for code in np.unique(numbers[(numbers >= low) & (numbers <= high)]))
    for code in codes:
        numbers[numbers == code] = blank_for(code)
    return pa.chunked_array([numbers]), tuple(sorted(map(float, codes)))
