"""The brief that a command's options, or a Python call's arguments, add up to."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..data import examples
from ..schemas.brief import Brief
from ..schemas.brief_file import Setting, build_brief, load_brief
from ..schemas.errors import BadInput, did_you_mean


def requested_brief(
    source: str | Brief, columns: Mapping[str, Any], settings: Iterable[Setting], name: str | None
) -> Brief:
    """`source` is a brief, a table, an example, or empty. `columns` are settings of [data], None if not given."""
    given: list[Setting] = [(("data", key), value) for key, value in columns.items() if value is not None]
    given += [*settings, *([(("name",), name)] if name else [])]
    if isinstance(source, Brief):
        return build_brief(source.model_dump(exclude_defaults=True), given)
    if source in examples() and not Path(source).is_file():
        return load_brief(examples()[source], given)
    if source.isidentifier() and not Path(source).exists():
        hint = did_you_mean(source, examples()) or f" The examples are {', '.join(examples())}."
        raise BadInput(f"There is no file or example '{source}'.{hint}")
    if source.lower().endswith(".toml"):
        return load_brief(Path(source), given)
    return build_brief({"data": {"source": source}}, given)
