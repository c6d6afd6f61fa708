"""init."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .options import BriefOptions, Common
from .output import print_json, say, show_findings
from .training import show_questions

if TYPE_CHECKING:
    from ..schemas.brief import Brief
    from ..schemas.contract import Contract

PASSWORD = "${DB_PASSWORD}"


def init(
    source: str,
    /,
    *others: str,
    output: Path | None = None,
    force: bool = False,
    options: BriefOptions = BriefOptions(),
    common: Common = Common(),
) -> None:
    """Write a commented brief for a table, with what check finds in it.

    Parameters
    ----------
    source
        A table, or an example.
    others
        Up to nine related tables, whose keys and times are proposed. With no --target, so is an outcome.
    output
        Where to write the brief. Default: NAME.toml, here.
    force
        Replace a brief that is already there.
    """
    brief = options.brief(source, common.name)
    from ..schemas.brief_file import with_sources
    from ..schemas.errors import BadInput
    from ..tables.building import build_table
    from ..tasks.building.proposal import propose_tables, with_spells
    from ..tasks.business_understanding.goals import fix_goals
    from ..tasks.data_understanding import check_table
    from .brief_template import commented_brief

    path = output or Path(f"{brief.project}.toml")
    if path.exists() and path.suffix.lower() != ".toml":
        raise BadInput(f"{path} is not a brief, and would be lost. Give another --output, ending in .toml.")
    if path.exists() and not force:
        raise BadInput(f"{path} already exists, and was left alone. Give another --output, or replace it with --force.")
    brief = propose_tables(brief, others) if others else brief
    table = build_table(brief)
    if of_spells := with_spells(brief, table):
        brief, table = of_spells, build_table(of_spells)
    fix_goals(brief)
    found = check_table(table, brief)
    read = [column.name for column in table.contract.columns if column.built is None]
    text = commented_brief(with_sources(brief, lambda source: _as_written(source, path.parent)), found, read)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Give another --output.") from None
    if common.json:
        return print_json({"brief": str(path), **found.model_dump(mode="json")})
    for line in _proposed(brief, table.contract):
        say(line)
    show_findings(found.findings)
    show_questions(found.questions)
    if PASSWORD in text:
        say("\nThe brief holds no password. Put it in the environment variable DB_PASSWORD.")
    return say(f"\nWrote {path}. Correct what it got wrong, then: crispflow run {path}")


def _proposed(brief: "Brief", contract: "Contract") -> Iterator[str]:
    for name, table in brief.tables.items():
        link = contract.related[name].link if name in contract.related else None
        kind = "summarised" if link and (link.history or link.summarised) else "a lookup"
        kind = f"events dated by {table.time}" if table.time else kind
        yield f"{name}: {kind}, joined {f'to {table.of} ' * bool(table.of)}on {' and '.join(table.key)}."
    if (outcome := brief.outcome) and outcome.start:
        yield f"Each row is a spell of a {' and '.join(outcome.key)}, from {outcome.start} to {outcome.end}."
    for recipe in (column.built for column in contract.columns):
        if recipe and recipe.kind == "outcome":
            yield f"Outcome: {recipe.aim}. Check that this is your question."


def _as_written(source: str, folder: Path) -> str:
    """A source as a brief in that folder names it."""
    from ..schemas.secrets import MASK, hide_password, is_url

    if is_url(source):
        return hide_password(source).replace(MASK, PASSWORD)
    if Path(source).is_absolute() or source.startswith("${"):
        return source
    with suppress(ValueError):  # no relative path leads to another drive
        return Path(os.path.relpath(source, folder)).as_posix()
    return Path(source).absolute().as_posix()
