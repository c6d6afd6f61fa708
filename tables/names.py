"""Column names: making them distinct, and finding the one a user means."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from ..schemas.contract import Contract
from ..schemas.errors import BadInput, did_you_mean
from .words import fold

NAMES_LISTED = 12


def name_key(name: str) -> str:
    """Equal for `Signed Up`, `signed_up` and R's `signed.up`."""
    return re.sub(r"[ _.]+", " ", fold(name)).strip()


def position_name(index: int) -> str:
    return f"column_{index + 1}"


def distinct_names(header: Sequence[str]) -> list[str]:
    """Trimmed names. A blank one is named after its position, and a repeat gets `_2`, `_3` and so on."""
    given = [" ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split()) for name in header]
    reserved, repeats = set(given), dict[str, int]()
    names: dict[str, None] = {}
    for index, written in enumerate(given):
        name = stem = written or position_name(index)
        while name in names or (name != written and name in reserved):
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        names[name] = None
    return list(names)


def find_column(name: str, contract: Contract, label: str, setting: str) -> str:
    """The contract's name for the column that a setting names, by its new or its source name."""
    return find_name(name, {column.source_name: column.name for column in contract.columns}, label, setting)


def find_name(name: str, renamed: Mapping[str, str], label: str, setting: str) -> str:
    """As `find_column`, among source names mapped to their new names."""
    if name in renamed.values():
        return name
    spellings = {**renamed, **{new: new for new in renamed.values()}}
    for key in (str.strip, fold, name_key):
        wanted = key(name)
        found = sorted({new for spelling, new in spellings.items() if key(spelling) == wanted})
        if len(found) == 1:
            return found[0]
        if found:
            raise BadInput(f"'{name}' in {setting} could be {quoted(found, 'or')} in {label}. Write it exactly.")
    where = "" if setting == "data.target" else f", which {setting} names"
    hint = did_you_mean(name, spellings) or f" Its columns are {quoted(list(renamed.values()))}."
    raise BadInput(f"No column '{name}' in {label}{where}.{hint}")


def quoted(names: Sequence[str], joiner: str = "and", limit: int = NAMES_LISTED) -> str:
    shown = [f"'{name}'" for name in names[:limit]]
    return joined([*shown, f"{len(names) - limit:,} more"] if len(names) > limit else shown, joiner)


def joined(words: Sequence[str], joiner: str = "and") -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {joiner} {words[-1]}"


def match_columns(present: Sequence[str], contract: Contract) -> dict[str, str]:
    """For each of the contract's columns that a batch holds, the batch's name for it."""
    sources = {column.name: column.source_name for column in contract.columns}
    # A rename may reuse another column's old name, so the naming that fits the batch better goes first.
    namings = [sources, {name: name for name in sources}]
    namings.sort(key=lambda naming: -len(set(naming.values()).intersection(present)))
    matched: dict[str, str] = {}
    for key in (str, fold, name_key):
        taken = set(matched.values())
        free = {key(name): name for name in reversed(present) if name not in taken}
        for naming in namings:
            for name, spelling in naming.items():
                if name not in matched and key(spelling) in free:
                    matched[name] = free.pop(key(spelling))
    return matched
