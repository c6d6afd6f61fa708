"""A document as Markdown, in the forms that the Prefect UI shows. It holds no rows."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator

from . import blocks
from .blocks import Block, Branch, Document, TableBlock, TableCell, Text, Tile
from .figures import printable

MARKUP = re.compile(
    r"[\\`*\[\]<>|$~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is no emphasis
    r"|:(?=//)|(?<=www)\.|@|^[-+=]|(?<!\S)#",  # what would start a link, a list or a heading
    re.IGNORECASE,
)
NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")
MARKS = {"good": "✓ ", "bad": "✗ ", "warn": "⚠ "}


def to_markdown(document: Document) -> str:
    parts = [f"# {escape(document.title)}", escape(document.subtitle), *_write(document.opening)]
    for section in document.sections:
        parts += [f"## {escape(': '.join(filter(None, [section.kicker, section.title])))}", *_write(section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def escape(text: str) -> str:
    return NUMBERED.sub(r"\1\\\2", MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))))


def _write(parts: Iterable[Block]) -> Iterator[str]:
    for block in parts:
        match block:
            case blocks.Text():
                yield _text(block)
            case blocks.Heading():
                yield f"### {escape(block.text)}"
            case blocks.Bullets():
                yield "\n".join(f"- {MARKS.get(item.tone, '')}{_text(item)}" for item in block.items)
            case blocks.CodeBlock():
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
                yield f"{fence}\n{printable(block.text.rstrip())}\n{fence}"
            case blocks.TableBlock():
                yield from (_table(block), escape(block.note))
            case blocks.Chart():
                image = b64encode(block.svg.encode()).decode()
                yield f"![{escape(block.description)}](data:image/svg+xml;base64,{image})"
            case blocks.Branch():
                yield "\n".join(_outline(block, 0))
            case blocks.Verdict():
                yield from (f"## {escape(block.word)}: {escape(block.headline)}", escape(block.text))
            case blocks.Tiles():
                yield "\n".join(map(_tile, block.tiles))
            case blocks.Card():
                yield from (_bold(block.title), *_write(block.blocks), escape(block.caption))
            case blocks.Grid():
                yield from _write(block.cards)
            case blocks.Details():
                yield from (_bold(block.summary), *_write(block.blocks))
            case blocks.Local():
                pass


def _bold(text: str) -> str:
    return f"**{escape(text)}**" if text.strip() else ""


def _text(text: Text) -> str:
    return f"{_bold(text.lead)} {escape(text.text)}".strip()


def _tile(tile: Tile) -> str:
    beside = "; ".join(f"{cell.note}: {cell.text}" for cell in tile.beside)
    return f"- {MARKS.get(tile.tone, '')}{_text(Text(f'{tile.text} {beside}', f'{tile.title}: {tile.figure}.'))}"


def _table(table: TableBlock) -> str:
    if table.kinds == "lp":  # the UI never wraps a cell, so prose reads better as a list
        return "\n".join(f"- {_text(Text(prose.text, f'{label.text}:'))}" for label, prose in table.cells)
    lines = [[escape(title) for title in table.header], ["---:" if kind in "rb" else "---" for kind in table.kinds]]
    lines += [[_cell(cell, place == table.marked) for cell in row] for place, row in enumerate(table.cells)]
    return "\n".join(f"| {' | '.join(line[: len(table.header) - table.local])} |" for line in lines)


def _cell(cell: TableCell, marked: bool) -> str:
    text = _bold(cell.text) if marked else escape(cell.text)
    return f"{text} ({escape(cell.note)})" if cell.note else text


def _outline(branch: Branch, depth: int) -> Iterator[str]:
    outcome = "" if branch.children else f" → {_bold(branch.outcome)}"
    yield f"{'  ' * depth}- {escape(branch.condition)}{outcome} ({escape(branch.detail)})"
    for child in branch.children:
        yield from _outline(child, depth + 1)
