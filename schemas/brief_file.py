"""Briefs from and to TOML, with settings laid over them and errors a user can act on."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from .brief import Brief, Reading
from .errors import BadInput, did_you_mean
from .secrets import is_url

Setting = tuple[tuple[str, ...], Any]
QUERY = re.compile(r"\s*(select\s.*\sfrom|with\s.*\bselect)\s", re.IGNORECASE | re.DOTALL)
RELATIVE_SQLITE = re.compile(r"(sqlite[^:]*:///)(?!/|\$|:memory:)(.+)")
# pydantic puts the branch of a union, such as "literal['auto']", among the keys of an error's place.
UNION_BRANCH = re.compile(r".*\[.*|str|float|int|constrained-\w+")


def parse_setting(text: str) -> Setting:
    """`KEY=VALUE`, where the value is TOML, or else plain text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise BadInput(f"--set needs KEY=VALUE, such as modelling.effort=quick, and '{key}' has no value.")
    keys = tuple(quoted or bare.strip() for quoted, bare in re.findall(r'"([^"]*)"|([^."]+)', key))
    if not keys:
        raise BadInput("--set needs a key before the =, such as modelling.effort=quick.")
    try:
        return keys, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return keys, value


def load_brief(path: Path, settings: Iterable[Setting] = ()) -> Brief:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"Cannot read the brief {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise BadInput(f"{path.name} is not valid TOML in UTF-8: {error}. Correct that place.") from None
    tables = values["tables"].values() if isinstance(values.get("tables"), dict) else ()
    for section, key in (
        (values.get("schedule"), "batch"),
        (values.get("schedule"), "output"),
        (values.get("data"), "validation"),
        *((table, "source") for table in (values.get("data"), *tables)),
    ):
        if isinstance(section, dict) and isinstance(section.get(key), str):
            section[key] = _anchored(section[key], path.absolute().parent)
    return build_brief(values, settings, origin=path.name)


def build_brief(values: Mapping[str, Any], settings: Iterable[Setting] = (), origin: str = "The brief") -> Brief:
    for keys, value in settings:
        values = _with_value(values, keys, value)
    try:
        return Brief.model_validate(values)
    except ValidationError as error:
        raise BadInput(f"{origin}: {_explain(error)}") from None


def as_brief(brief: Brief | Mapping[str, Any] | str | Path) -> Brief:
    """A brief whose source does not depend on the working folder, so that its stored copy can be run again."""
    if isinstance(brief, str | Path):
        return load_brief(Path(brief))
    brief = brief if isinstance(brief, Brief) else build_brief(brief)
    return with_sources(brief, lambda source: _anchored(source, Path.cwd()))


def with_sources(brief: Brief, rewritten: Callable[[str], str]) -> Brief:
    """The brief with each table's source rewritten."""
    data, *tables = (
        table.model_copy(update={"source": table.source and rewritten(table.source)})
        for table in (brief.data, *brief.tables.values())
    )
    data = data.model_copy(update={"validation": brief.data.validation and rewritten(brief.data.validation)})
    return brief.model_copy(update={"data": data, "tables": dict(zip(brief.tables, tables, strict=True))})


def related_readings(brief: Brief, settings: Iterable[Setting]) -> dict[str, Reading]:
    """The related tables that settings such as tables.orders.source read from elsewhere, or in another way."""
    changes: dict[str, dict[str, Any]] = {}
    for keys, value in (setting for setting in settings if setting[0][0] == "tables"):
        if len(keys) != 3 or keys[2] not in Reading.model_fields:
            raise BadInput(
                f"A related table is built as it was in training, so '{'.'.join(keys)}' cannot be set. "
                f"These can, after tables.NAME: {', '.join(Reading.model_fields)}."
            )
        if keys[1] not in brief.related:
            known = f" Its tables are {', '.join(brief.related)}." * bool(brief.related)
            raise BadInput(f"The model reads no table '{keys[1]}'.{did_you_mean(keys[1], brief.related) or known}")
        changes.setdefault(keys[1], {})[keys[2]] = value
    readings = {}
    for name, changed in changes.items():
        stored = brief.related[name]
        try:
            readings[name] = Reading.model_validate(
                dict(stored.at(str(changed.get("source", stored.source)))) | changed
            )
        except ValidationError as error:
            raise BadInput(f"--set tables.{name}.{_explain(error)}") from None
    return readings


def to_toml(brief: Brief) -> str:
    """The whole brief, with any password masked."""
    return tomlkit.dumps(brief.model_dump(mode="json", exclude_none=True))


def _with_value(values: Any, keys: tuple[str, ...], value: Any) -> Any:
    if not keys:
        return value
    table = values if isinstance(values, Mapping) else {}
    return {**table, keys[0]: _with_value(table.get(keys[0]), keys[1:], value)}


def _anchored(source: str, folder: Path) -> str:
    if sqlite := RELATIVE_SQLITE.fullmatch(source):
        return f"{sqlite[1]}{folder / sqlite[2]}"
    if not source or is_url(source) or source.startswith("${") or QUERY.match(source):
        return source
    return str(folder / os.path.expanduser(source))  # noqa: PTH111 - Path.expanduser raises on an unknown user


def _explain(error: ValidationError) -> str:
    problems: dict[str, str] = {}
    for item in error.errors():
        place = ".".join(key for key in item["loc"] if isinstance(key, str) and not UNION_BRANCH.fullmatch(key))
        message = item["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if item["type"] == "missing":
            message = "is required"
        message = message if message.endswith(("?", ".")) else f"{message}."
        if item["type"] == "literal_error" and isinstance(item["input"], str):
            choices = re.findall(r"'(\w+)'", message)
            message = f"{message[:-1]}, not '{item['input']}'.{did_you_mean(item['input'], choices)}"
        # The last branch of a union is its widest, so its complaint is the useful one.
        problems[place] = f"{place}: {message}" if place else message
    return " ".join(problems.values())
