"""A first guess at how several files belong together: their keys, their times and, with no target, an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ...schemas.brief import Brief, DataSettings, source_stem
from ...schemas.brief_file import build_brief
from ...schemas.errors import BadInput
from ...schemas.names import ENTITY_NAME, is_named
from ...schemas.spans import Span
from ...tables import Table, name_key, read_table
from ...tables.building.columns import unused_name
from ...tables.building.summaries import is_named_as_code, noun_of
from ...tables.names import joined
from .relations import File, Pair, Relations, relations
from .spell_columns import NEARLY_ALL, WITHIN, periods_for, propose_spells

MOST_FILES = 10
HEAD_ROWS = 500_000


@dataclass
class _Tree:
    """The files as they hang from one. That holds the rows, unless it has settings: it is then the outcome's events."""

    root: File
    settings: dict[File, dict[str, Any]] = field(default_factory=dict)
    spells: dict[str, str] | None = None

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys([self.root, *self.settings]))

    @property
    def events(self) -> list[File]:
        """Those that are joined to the rows come first."""
        return sorted(
            (file for file, its in self.settings.items() if "time" in its), key=lambda file: "of" in self.settings[file]
        )

    def gives_columns(self, file: File) -> bool:
        """Whether the rows have its columns."""
        return not {"time", "summarise", "of"} & set(self.settings.get(file, ()))


def propose_tables(brief: Brief, others: Sequence[str]) -> Brief:
    """The brief with the other files joined to its rows. The rows are those of the first file that has the target."""
    if len(others) >= MOST_FILES:
        raise BadInput(f"init relates up to {MOST_FILES} files. Join the others under [tables.NAME] in the brief.")
    target, given, files = brief.data.target, brief.model_dump(exclude_defaults=True), list[File]()
    for place, source in enumerate(dict.fromkeys([brief.data.source, *others])):
        table = read_table(DataSettings(source=source) if place else brief.data, partial=True, most_rows=HEAD_ROWS)
        files.append(File(unused_name(source_stem(source), [file.name for file in files]), source, table))
    holders = [file for file in files if target and name_key(target) in map(name_key, file.table.frame)]
    tree = _best_tree(files, holders[:1] or files[:1] if target else None)
    if apart := [file.table.label for file in files if file not in tree.files]:
        raise BadInput(
            f"{joined(apart)} {'share' if apart[1:] else 'shares'} no key with "
            f"{joined([file.table.label for file in tree.files], 'or')}: no column of one has the values of a column "
            "of another. Add the file that links them, or leave it out and join it under [tables.NAME] in the brief."
        )
    data: dict[str, Any] = given.get("data", {}) | {"source": "" if tree.root in tree.settings else tree.root.source}
    related = {file.name: {"source": file.source, **tree.settings[file]} for file in files if file in tree.settings}
    values = given | {"data": data, "tables": related | given.get("tables", {})}
    if tree.spells:
        values.setdefault("outcome", tree.spells)
    elif not (tree.events or target or brief.outcome):
        raise BadInput(
            "These files join, but none has spells, or dated events with a key that says whose they are, so no outcome "
            "can be made from them. Name the column to predict with --target."
        )
    elif tree.events:
        first = tree.events[0]
        times = first.table.frame.loc[:, tree.settings[first]["time"]]
        if not target:
            periods = periods_for(times, WITHIN[1:])
            active = f"{4 * Span.parse(periods['within']).count}d"
            values.setdefault("outcome", {"table": first.name, "measure": "none", **periods, "active": active})
        elif "time" not in data:
            data["time"] = _row_time(tree.root.table, times, first.name)
    return build_brief(values)


def with_spells(brief: Brief, table: Table) -> Brief | None:
    """For a brief of one table that has no target, or the end of a spell as its target."""
    target = brief.data.target
    dates = (column.name for column in table.contract.columns if column.type == "date")
    if brief.outcome or brief.tables or (target and name_key(target) not in map(name_key, dates)):
        return None
    if (spells := propose_spells(table)) is None or (target and name_key(target) != name_key(spells["end"])):
        return None
    given = brief.model_dump(exclude_defaults=True)
    return build_brief(given | {"data": given["data"] | {"target": None, "time": None}, "outcome": spells})


def _best_tree(files: list[File], roots: list[File] | None) -> _Tree:
    """With no root given, the rows are those that most files join, and that an outcome can be made for."""
    between = relations(files)
    trees = [_grown(_Tree(root), files, between) for root in roots or files]
    for tree in () if roots else list(trees):
        spells = propose_spells(tree.root.table)
        if spells and any(spells["key"] in its["key"] for its in tree.settings.values()):
            tree.spells = spells
        if (time := tree.root.time([])) and (owner := _owner(tree.root)):
            own = {"key": {owner: owner}, "time": time}
            trees.append(_grown(_Tree(tree.root, {tree.root: own}), files, between))
    return max(trees, key=lambda tree: (len(tree.files), bool(tree.spells), *_merit_of_events(tree)))


def _merit_of_events(tree: _Tree) -> tuple[int, ...]:
    """The keys of an outcome come back on other days. People come before products, and many keys before few."""
    if not tree.events:
        return ()
    events = tree.events[0]
    key, time = list(tree.settings[events]["key"].values()), tree.settings[events]["time"]
    frame = events.table.frame
    keys, visits = (
        len(events.keys[key[0]]),
        len(frame.loc[:, key].assign(_day=frame[time].dt.normalize()).drop_duplicates()),
    )
    return visits > keys, _names_an_entity(key[0]), tree.root not in tree.settings, keys


def _names_an_entity(key: str) -> bool:
    return is_named(noun_of(key), ENTITY_NAME)


def _grown(tree: _Tree, files: list[File], between: Relations) -> _Tree:
    """The surest relation is added first. Among equals, a table with its own time joins the rows themselves."""

    def merit(edge: tuple[File, File]) -> tuple[object, ...]:
        best = between[edge][-1]
        return *best[:3], tree.gives_columns(edge[0]) and bool(edge[1].time([best.theirs])), best.shared

    while edges := [
        (parent, file) for parent in tree.files for file in files if file not in tree.files and between[parent, file]
    ]:
        parent, file = max(edges, key=merit)
        found = between[parent, file]
        above = {theirs: ours for ours, theirs in tree.settings.get(parent, {}).get("key", {}).items()}
        if ours := above.get(found[-1].ours):  # it has the same key as that file, so it hangs beside it
            of = tree.settings[parent].get("of")
            found, parent = [found[-1]._replace(ours=ours)], next((each for each in files if each.name == of), None)
        tree.settings[file] = _settings(None if parent is None or tree.gives_columns(parent) else parent, file, found)
    return tree


def _settings(parent: File | None, file: File, found: list[Pair]) -> dict[str, Any]:
    """With no parent, it joins the rows."""
    key = {found[-1].ours: found[-1].theirs}
    of, time = {"of": parent.name} if parent else {}, file.time([*key.values()])
    is_child = parent is not None and parent.is_unique([*key])
    if time and (is_child or not file.is_unique([*key.values()])):
        return {**of, "key": key, "time": time}
    whole = dict(key)
    for pair in reversed(found):
        if pair.is_named_alike and pair.ours not in whole and not file.is_unique([*whole.values()]):
            whole[pair.ours] = pair.theirs
    if not is_child and file.is_unique([*whole.values()]):
        return {**of, "key": whole}
    return {**of, "key": key, **({} if parent else {"summarise": True})}


def _owner(events: File) -> str | None:
    """The column that says whose event it is."""
    named = [name for name in events.keys if is_named_as_code(name) and not events.is_unique([name])]
    return max(named, key=lambda name: (_names_an_entity(name), len(events.keys[name])), default=None)


def _row_time(main: Table, event_times: pd.Series, events: str) -> str:
    """The first date that is always filled, and usually has events before it."""
    for name, values in main.frame.items():
        if values.dtype.kind == "M" and values.notna().mean() > NEARLY_ALL and values.median() > event_times.min():
            return str(name)
    raise BadInput(
        f"{events} are events, but no date in {main.label} says when each row was to be predicted, so there is no "
        "telling which came before. Name it with --time, or leave out --target to make the outcome from the events."
    )
