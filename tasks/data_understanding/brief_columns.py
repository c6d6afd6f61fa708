"""The columns that a brief names, found in the table."""

from dataclasses import dataclass
from itertools import product

from ...schemas.brief import Brief
from ...schemas.contract import Role
from ...schemas.errors import BadInput
from ...tables import Table, find_column


@dataclass(frozen=True)
class Named:
    target: str | None
    time: str | None
    group: str | None
    ids: tuple[str, ...]
    keep: frozenset[str]
    known: frozenset[str]  # said to be known when the model is used, by data.known or data.keep
    roles: dict[str, Role]  # of every column that the brief says is no input


def find_named(table: Table, brief: Brief) -> Named:
    data = brief.data
    asked = {
        "data.target": (data.target,),
        "data.time": (data.time,),
        "data.group": (data.group,),
        "data.id": data.id,
        "data.drop": data.drop,
        "data.keep": data.keep,
        "data.known": data.known,
        "data.protected": data.protected,
        "data.weight": (data.weight,),
        "data.exposure": (data.exposure,),
        "evaluation.incumbent": (brief.evaluation.incumbent,),
    }
    found = {
        setting: tuple(find_column(name, table.contract, table.label, setting) for name in names if name)
        for setting, names in asked.items()
    }
    _refuse_conflicts(found)
    keep = frozenset(found["data.keep"])
    # A later line wins: a time column that is also dropped still orders the split, and gives no inputs.
    roles: dict[str, Role] = {name: "group" for name in found["data.group"] if name not in keep}
    roles.update(dict.fromkeys(found["data.time"], "time"))
    roles.update(dict.fromkeys(found["data.drop"] + found["evaluation.incumbent"], "dropped"))
    roles.update(dict.fromkeys(found["data.id"], "id"))
    roles.update(dict.fromkeys(found["data.protected"], "protected"))
    roles.update(dict.fromkeys(found["data.weight"], "weight"))
    roles.update(dict.fromkeys(found["data.exposure"], "exposure"))
    roles.update(dict.fromkeys(found["data.target"], "target"))
    target, time, group = (next(iter(found[f"data.{key}"]), None) for key in ("target", "time", "group"))
    return Named(target, time, group, found["data.id"], keep, keep | set(found["data.known"]), roles)


def _refuse_conflicts(found: dict[str, tuple[str, ...]]) -> None:
    never_inputs = ("data.id", "data.drop", "data.protected", "data.weight", "data.exposure", "evaluation.incumbent")
    pairs = [
        *product(["data.target"], ("data.time", "data.group", *never_inputs)),
        *product(["data.keep"], never_inputs),
        *product(("data.weight", "data.exposure"), ("data.time", "data.group", "data.id", "data.protected")),
        ("data.weight", "data.exposure"),
    ]
    for one, other in pairs:
        if both := sorted(set(found[one]) & set(found[other])):
            raise BadInput(f"'{both[0]}' is named by both {one} and {other}. Take it out of one of them.")
