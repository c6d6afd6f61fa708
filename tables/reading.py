"""Read a whole table, and infer its contract."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from ..schemas.brief import ColumnRules, DataSettings
from ..schemas.contract import EDITION, Column, Contract
from ..schemas.errors import BadInput
from ..schemas.findings import Code
from ..schemas.progress import reporting
from .blocks import Block, Request, join, pc
from .formats.frames import FRAME_LABEL, frame_names, read_frame
from .formats.limits import check_size, check_width
from .formats.sources import label_of, open_parts
from .formats.text_files import local_code_page
from .names import find_name, name_key, quoted
from .notes import counted
from .records import Table
from .typing.cells import trimmed
from .typing.detection import Stated
from .typing.inference import Inference
from .typing.rules import broken_rules
from .words import fold

PANDAS_ROW_NAMES = re.compile(r"Unnamed: \d+")
NO_RULES = ColumnRules()
SMALL_BYTES = 1_000_000


def read_table(
    settings: DataSettings, frame: pd.DataFrame | None = None, *, partial: bool = False, most_rows: int | None = None
) -> Table:
    """Read `settings.source`, or take the frame, and type every column. Roles are left for the guards to settle.

    With `partial`, settings may name columns that are yet to be built. Reading stops soon after `most_rows` rows.
    """
    label = label_of(settings.source) if frame is None else FRAME_LABEL
    request = Request(settings, label, _header_marks(settings))
    if frame is not None:
        check_width(len(frame_names(frame)), label)
    block = _without_empty_columns(_read_source(request, most_rows) if frame is None else read_frame(frame), request)
    check_width(len(block.columns), label)
    typed = Inference(block, _stated(block, settings, label, partial), settings, label).columns()
    contract = Contract(
        columns=tuple(entry.column for entry in typed),
        header=settings.header is not False,
        code_pages=(local_code_page(),),
    )
    table = pd.DataFrame({entry.column.name: entry.values.array for entry in typed}, copy=False)
    findings = request.notes.findings() + [finding for entry in typed for finding in entry.findings]
    broken = [finding for finding in findings if finding.code == Code.RULE_BROKEN]
    if broken := broken + list(broken_rules(table, contract, block.lines, label)):
        raise BadInput("\n".join(finding.message for finding in broken), broken)
    return Table(table, contract, tuple(findings), label, block.lines)


def _stated(block: Block, settings: DataSettings, label: str, partial: bool) -> list[Stated]:
    """What the brief and the file say about each column."""
    renamed = _renamed(list(block.columns), settings, label)
    known = {name_key(name) for pair in renamed.items() for name in pair}

    def find(names: Iterable[str], setting: str) -> dict[str, str]:
        """The columns that a setting names, each with its spelling there."""
        present = (name for name in names if not partial or name_key(name) in known)
        return {find_name(name, renamed, label, setting): name for name in present}

    target = find([] if settings.target is None else [settings.target], "data.target")
    rules = {name: settings.columns[written] for name, written in find(settings.columns, "data.columns").items()}
    ids, kept = find(settings.id, "data.id"), find(settings.keep, "data.keep")
    dropped = find(settings.drop, "data.drop")
    first = next(iter(renamed))
    has_row_names = settings.header is not False and bool(first in block.unnamed or PANDAS_ROW_NAMES.fullmatch(first))
    stated = []
    for source, name in renamed.items():
        column = Column(
            name=name,
            source_name=source,
            type="category",
            role="weight" if source == block.weight and not settings.weight else "input",
            unnamed=source == first and has_row_names,
            missing_words=tuple(sorted(set(map(fold, settings.na_values)))),
            missing_codes=block.missing_codes.get(source, ()),
            rules=rules.get(name, NO_RULES),
            edition=EDITION,
        )
        kind, labels = "id" if name in ids else column.rules.type, block.value_labels.get(source, {})
        if column.rules.format:
            if kind not in (None, "date"):
                raise BadInput(f"data.columns.{name}.format is for dates, but the brief makes {name} a {kind} column.")
            kind, column = "date", column.updated(date_format=column.rules.format)
        stated.append(Stated(column, kind, name in target, name in kept, name in dropped, labels))
    return stated


def _header_marks(settings: DataSettings) -> frozenset[str]:
    """The names that the brief expects in the header."""
    names = [] if settings.target is None else [settings.target]
    return frozenset(map(name_key, [*names, *settings.rename]))


def _read_source(request: Request, most_rows: int | None) -> Block:
    parts = open_parts(request)
    blocks: list[Block] = []
    size = 0
    stored = sum(part.size() for part in parts) if most_rows is None else 0
    check_size(stored, request.label)
    with reporting(lambda: f"{sum(map(len, blocks)):,} rows read from {request.label}", 0 < stored < SMALL_BYTES):
        for part in parts:
            for block in part.blocks():
                size += sum(column.get_total_buffer_size() for column in block.columns.values())
                check_size(size, request.label)
                blocks.append(_like(blocks[0], block, parts[0].request.label, part.request.label) if blocks else block)
                if most_rows is not None and sum(map(len, blocks)) >= most_rows:
                    return join(blocks)
    return join(blocks)


def _like(first: Block, block: Block, first_label: str, label: str) -> Block:
    """A later file's block under the first file's names."""
    if block.columns.keys() == first.columns.keys():
        return block
    spare = {name_key(name): name for name in block.columns if name not in first.columns}
    sources = {name: name if name in block.columns else spare.pop(name_key(name), None) for name in first.columns}
    odd = [name for name, source in sources.items() if source is None and name not in first.unnamed]
    odd += [name for name in spare.values() if name not in block.unnamed or not _is_empty(block.columns[name])]
    if odd:
        raise BadInput(
            f"{first_label} and {label} do not have the same columns: only one has {quoted(odd)}. "
            "Narrow the pattern to files that are alike."
        )
    blank = pa.chunked_array([pa.nulls(len(block), pa.string())])
    return replace(block, columns={name: block.columns[old] if old else blank for name, old in sources.items()})


def _is_empty(column: pa.ChunkedArray) -> bool:
    return column.null_count == len(column) or not pc.max(pc.binary_length(trimmed(column))).as_py()


def _without_empty_columns(block: Block, request: Request) -> Block:
    if not len(block):
        raise BadInput(f"There are no rows in {request.label}{', only a header' if block.columns else ''}.")
    empty = [name for name in block.unnamed if _is_empty(block.columns[name])]
    for name in empty:
        del block.columns[name]
    if not block.columns:
        raise BadInput(f"There are no columns in {request.label}.")
    if empty:
        request.notes.say(f"Left out {counted(len(empty), 'column')} with no name and no values.")
    return block


def _renamed(sources: list[str], settings: DataSettings, label: str) -> dict[str, str]:
    same = {name: name for name in sources}
    renamed = same | {find_name(old, same, label, "data.rename"): new.strip() for old, new in settings.rename.items()}
    for name, count in Counter(renamed.values()).items():
        if count > 1 or not name:
            problem = f"two columns the name '{name}'" if name else "a column an empty name"
            raise BadInput(f"data.rename gives {problem}. Choose another.")
    return renamed
