"""modelling.monotone: the inputs whose direction is promised, and the briefs that cannot keep that promise."""

from collections.abc import Iterator
from typing import Literal

from ...schemas.brief import Brief
from ...schemas.building import Joined
from ...schemas.contract import Contract, Target
from ...schemas.errors import BadInput
from ...tables import find_column, quoted
from ...tables.building.lineage import descendants


def directions(brief: Brief, contract: Contract, target: Target) -> Iterator[tuple[str, Literal["up", "down"]]]:
    columns = contract.by_name()
    for name, direction in brief.modelling.monotone.items():
        column = columns[find_column(name, contract, "the table", "modelling.monotone")]
        if "monotone" not in target.kind.settings:
            raise BadInput(f"{target.name} has many classes, so no input can raise it. Remove modelling.monotone.")
        if column.type != "number":
            raise BadInput(
                f"modelling.monotone names {column.name}, which was read as {column.type}, and only a number has a "
                f"direction. Remove it there, or set data.columns.{column.name}.type to number."
            )
        if made := [each for each in made_of(contract, column.name) if columns[each].role in ("input", "exposure")]:
            raise BadInput(
                f"modelling.monotone names {column.name}, but the model also reads {quoted(made)}, made from it, which "
                f"could move a prediction the other way. Add that to data.drop, or take {column.name} out of "
                "modelling.monotone. A derived number can have a direction of its own there."
            )
        yield column.name, direction


def made_of(contract: Contract, name: str) -> list[str]:
    """The columns that change with this one, also where they are derived in a lookup table."""
    recipe, joined = contract.by_name()[name].built, list[str]()
    if isinstance(recipe, Joined):
        theirs = [
            Joined(table=recipe.table, column=each)
            for each in descendants(contract.related[recipe.table], [recipe.column])
        ]
        joined = [column.name for column in contract.columns if column.built in theirs]
    return [*joined, *descendants(contract, [name, *joined])]
