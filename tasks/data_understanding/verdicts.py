"""What a guard can say, and the one function that weighs it against the brief and applies it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...schemas.brief import ColumnType
from ...schemas.building import Distance
from ...schemas.contract import Role
from ...schemas.findings import Answer, Cell, Code, Finding, Question, Severity, answer
from .facts import facts_of
from .table import TypedTable


@dataclass(frozen=True)
class Exclude:
    """A column that is to be no input, unless the brief keeps it. `evidence` follows its name in a sentence."""

    column: str
    code: Code
    evidence: str
    role: Role = "dropped"


@dataclass(frozen=True)
class Doubt:
    """A column that may have been recorded after the outcome. `evidence` follows its name in a sentence."""

    column: str
    evidence: str
    together: tuple[str, ...] = ()  # all the columns that one answer should name, if there are several
    left_out: bool = False  # until the brief says that it is known
    cells: tuple[Cell, ...] = ()  # what the evidence may not quote


@dataclass(frozen=True)
class Assign:
    """A column's role, its type, or both. `key` marks an input that is also copied into scores."""

    column: str
    role: Role | None = None
    type: ColumnType | None = None
    key: bool = False


@dataclass(frozen=True, eq=False)
class LeaveOut:
    rows: np.ndarray  # a mask


Verdict = Finding | Question | Exclude | Doubt | Assign | LeaveOut
Verdicts = Iterator[Verdict]
Guard = Callable[[TypedTable], Iterable[Verdict]]


def note(code: Code, severity: Severity, column: str | None, message: str, cells: tuple[Cell, ...] = ()) -> Finding:
    return Finding(code=code, severity=severity, column=column, message=message, cells=cells)


def ask(code: Code, column: str | None, message: str, *choices: Answer) -> Question:
    return Question(code=code, column=column, message=message, choices=choices)


def ask_if_known(table: TypedTable, name: str, evidence: str, known: Sequence[str], dropped: Sequence[str]) -> Question:
    """Yes says that the `known` columns are there in time, and no leaves out the `dropped` ones."""
    return ask(
        Code.SUSPICIOUS,
        name,
        f"{evidence} Is it known before the outcome?",
        answer("Yes: it holds this value by the time the model is used", table.setting("known", *known)),
        answer("No, or not always: leave it out", table.leaving_out(*dropped)),
    )


def run_guards(table: TypedTable, *guards: Guard) -> TypedTable:
    """Each sees the table as the ones before it left it."""
    for guard in guards:
        table = apply(table, guard(table))
    return table


def apply(table: TypedTable, verdicts: Iterable[Verdict]) -> TypedTable:
    """The table that results. Of several exclusions or doubts of one column, the first stands."""
    findings, questions, excluded = list(table.findings), list(table.questions), dict(table.excluded)
    assigned: list[Assign] = []
    unwanted = np.zeros(table.rows, dtype=bool)
    for verdict in _weighed(table, verdicts):
        match verdict:
            case Finding():
                findings.append(verdict)
            case Question() if not any(_is_same_question(each, verdict) for each in questions):
                questions.append(verdict)
            case Exclude():
                excluded[verdict.column] = verdict.code
                assigned.append(Assign(verdict.column, verdict.role))
            case Assign():
                assigned.append(verdict)
            case LeaveOut():
                unwanted |= verdict.rows
    table = replace(table, findings=tuple(findings), questions=tuple(questions), excluded=excluded)
    table = _with_columns(table, assigned) if assigned else table
    return table.without_rows(unwanted) if unwanted.any() else table


def _is_same_question(one: Question, other: Question) -> bool:
    """A table has one horizon, so that is asked about once, whichever column shows the need."""
    return one.code == other.code and (one.column == other.column or one.code == Code.IMMATURE)


def _weighed(table: TypedTable, verdicts: Iterable[Verdict]) -> Verdicts:
    """Exclusions and doubts, as what follows from them under this brief."""
    told = (each.column for each in table.findings if each.code in (Code.LEAK, Code.SUSPICIOUS))
    heard = {table.origin(name) for name in told if name and name in table.columns}
    for verdict in verdicts:
        if not isinstance(verdict, Exclude | Doubt):
            yield verdict
            continue
        column = table.columns[verdict.column]
        if isinstance(built := column.built, Distance):
            verdict = replace(verdict, column=built.date, evidence=f"(as days from {built.time}) {verdict.evidence}")
        if column.is_summary and isinstance(verdict, Exclude):
            if verdict.code != Code.LEAK:
                continue  # preparation drops the useless summaries, with one finding for all
            verdict = Doubt(verdict.column, verdict.evidence)  # its events came first, unless their cells changed
        origin = table.origin(verdict.column)
        if origin in heard or origin._replace(column=None) in heard:
            continue
        heard.add(origin)
        yield from _exclusion(table, verdict) if isinstance(verdict, Exclude) else _doubt(table, verdict)


def _exclusion(table: TypedTable, verdict: Exclude) -> Verdicts:
    name, is_leak = verdict.column, verdict.code == Code.LEAK
    if name in table.named.keep:
        action = "It stays an input, because data.keep names it."
        if table.columns[name].type == "id":
            yield Assign(name, type="category")
    else:
        action = "It is not used as an input." if verdict.code == Code.IDENTIFIER else "It was left out."
        action += " If it is known before the outcome is, name it in data.keep." * is_leak
        yield verdict
        if is_leak and table.columns[name].type == "date":
            yield from (replace(verdict, column=other) for other in table.columns if table.name_in_brief(other) == name)
    yield note(verdict.code, "warning" if is_leak else "info", name, f"{name} {verdict.evidence}. {action}")


def _doubt(table: TypedTable, doubt: Doubt) -> Verdicts:
    name, evidence, known = doubt.column, f"{doubt.column} {doubt.evidence}.", table.named.known
    if table.origin(name) in map(table.origin, known):
        yield note(Code.SUSPICIOUS, "info", name, f"{evidence} The brief says that it is known before the outcome.")
        return
    unanswered = [other for other in doubt.together or [name] if table.name_in_brief(other) not in known]
    if doubt.left_out:
        yield from _exclusion(table, Exclude(name, Code.LEAK, doubt.evidence))
        evidence += " It was left out."
    else:
        yield note(
            Code.SUSPICIOUS, "warning", name, f"{evidence} It may have been recorded after the outcome.", doubt.cells
        )
    yield ask_if_known(table, name, evidence, [name] if doubt.left_out else unanswered, unanswered)


def _with_columns(table: TypedTable, assigned: list[Assign]) -> TypedTable:
    columns, facts, frame = dict(table.columns), dict(table.facts), table.frame.copy(deep=False)
    for each in assigned:
        name, column = each.column, columns[each.column]
        columns[name] = column = column.updated(role=each.role or column.role, key=each.key or column.key)
        if each.type is None:
            continue
        values, levels = facts[name].as_categories(), ()
        if each.type == "category":
            facts[name], levels = facts_of(values), tuple(values.cat.categories)
        frame[name] = values if each.type == "category" else values.astype("str")
        columns[name] = column.updated(type=each.type, levels=levels, low=None, high=None)
    return replace(table, columns=columns, facts=facts, frame=frame)
