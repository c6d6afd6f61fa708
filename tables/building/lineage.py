"""Which columns are made from which."""

from collections.abc import Collection, Iterable, Iterator

from ...schemas.building import Derived, Distance, Expression, Joined, Measured, Summary
from ...schemas.contract import Column, Contract


def made_from(contract: Contract, names: Iterable[str], given: Collection[str] = ()) -> list[str]:
    """These columns and all that they are built from, in the order of building. It stops short of the given ones."""
    columns, found, pending = contract.by_name(), set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in found and name not in given:
            found.add(name)
            pending += parents(contract, columns[name])
    return [name for name in columns if name in found]


def parents(contract: Contract, column: Column) -> list[str]:
    """The columns of the same table that it is built from directly."""
    match column.built:
        case Derived(expression=expression):
            return list(expression.reads)
        case Distance(date=date, time=time):
            return [date, time]
        case Joined(table=table) | Summary(table=table) | Measured(table=table):
            link = contract.related[table].link
            assert link
            time = (link.history or link.spells) and contract.building and contract.building.time
            return [*link.key, *([time] if time else [])]
    return []


def expressions_of(contract: Contract) -> Iterator[tuple[Expression, Contract]]:
    """Every expression that built the table or a related one, with the table whose columns it reads."""
    for recipe in (column.built for column in contract.columns):
        if isinstance(recipe, Derived):
            yield recipe.expression, contract
        elif isinstance(recipe, Measured):
            yield from ((part, contract.related[recipe.table]) for part in (recipe.amount, recipe.where) if part)
    yield from ((owner.where, contract) for owner in (contract.building, contract.link) if owner and owner.where)
    for related in contract.related.values():
        yield from expressions_of(related)


def related_columns(columns: Iterable[Column], table: str) -> list[str]:
    """The columns of a related table that these are built from."""
    found: list[str] = []
    for recipe in (column.built for column in columns):
        if isinstance(recipe, Joined | Summary | Measured) and recipe.table == table:
            found += [recipe.column] if isinstance(recipe, Joined) else recipe.reads
    return list(dict.fromkeys(found))


def kin_of_target(contract: Contract, target: str) -> list[str]:
    """What a target is derived from, and whatever is made from that or from the target."""
    columns = contract.by_name()
    kin = {target}
    for column in reversed(contract.columns):
        if column.name not in kin:
            continue
        if isinstance(column.built, Derived):
            kin.update(column.built.expression.reads)
        elif isinstance(column.built, Joined):  # it may be derived in its own table
            table = column.built.table
            theirs = kin_of_target(contract.related[table], column.built.column)
            kin.update(name for name, other in columns.items() if set(related_columns([other], table)) & set(theirs))
    kin.update(descendants(contract, kin))
    return [name for name in columns if name in kin and name != target]


def descendants(contract: Contract, names: Iterable[str]) -> list[str]:
    """The columns that are made from these. A key or a time only picks the events of a summary."""
    roots, found = set(names), list[str]()
    for column in contract.columns:
        if not isinstance(column.built, Summary) and roots.union(found).intersection(parents(contract, column)):
            found.append(column.name)
    return found
