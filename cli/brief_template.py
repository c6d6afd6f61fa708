"""The commented brief that `crispflow init` writes."""

from collections.abc import Collection
from typing import Any

import tomlkit
from tomlkit.items import Array, Table

from ..schemas.brief import Brief, DataSettings
from ..schemas.findings import Code
from ..tables import name_key
from ..tasks.data_understanding import TableCheck

MOST_TYPES_LISTED = 200
WHY_LEFT_OUT = {
    Code.LEAK: "gives the target away",
    Code.CONSTANT: "has one value",
    Code.DUPLICATE_COLUMN: "copies another column",
    Code.MOSTLY_MISSING: "nearly all blank",
    Code.IDENTIFIER: "a key, name or row number",
}
# The settings always shown: an example for one that has no value, and what it means.
SHOWN: dict[str, dict[str, tuple[Any, str]]] = {
    "data": {
        "source": (None, "a file, a glob or a database URL; ${VAR} is read from the environment"),
        "target": ("outcome", "the column to predict"),
        "positive": ("yes", "of two classes, the one to catch"),
        "task": (None, "auto | classification | regression"),
        "time": ("applied_on", "the latest rows become the holdout; false: split at random"),
        "group": ("customer_id", "one group's rows stay on one side of every split; false: no groups"),
        "id": (None, "carried into scores, never inputs"),
        "drop": (None, "never inputs; add whatever is known only after the outcome"),
        "keep": (None, "inputs although a guard objects; move a column here from id or drop"),
        "where": ("age >= 21", "which rows to learn from"),
        "na_values": (None, 'more spellings of "missing", such as -200'),
    },
    "preparation": {
        "missing": (None, "auto | listwise | impute"),
        "balance": (None, "auto | none | weights | over | under | hybrid"),
        "reduce": (None, "auto, none, or a list of: missing_ratio correlation tree forest pca factor"),
    },
    "modelling": {
        "models": (None, 'auto, or a list such as ["cart", "linear", "boosting"]'),
        "effort": (None, "quick | normal | thorough"),
        "holdout": (None, "the share of rows set aside for the final test"),
        "folds": (None, ""),
        "seed": (None, ""),
    },
    "evaluation": {
        "metric": (None, "auto, or a name such as roc_auc, recall or rmse"),
        "weights": (None, ""),
        "costs": ({"false_positive": 1, "false_negative": 5}, "what each mistake costs"),
        "capacity": (0.1, "flag at most this share of cases"),
        "incumbent": ("bureau_score", "today's score or decision: compared with, never an input"),
        "criteria": (None, 'such as ["accuracy >= 0.75", "recall >= 0.6"]'),
        "max_gap": (None, "how far a figure may fall on rows the model has not seen"),
    },
    "deployment": {"promote": (None, "auto, or manual: a go waits for `crispflow promote`")},
    "schedule": {
        "train": ("0 3 * * 1", "cron, for `crispflow serve`"),
        "score": ("0 6 * * *", ""),
        "monitor": ("0 7 * * *", ""),
        "batch": ("incoming/*.csv", "what score and monitor read; with [outcome] and none, every active key"),
        "top": (50, "keep only the highest scores"),
    },
    "compute": {"workers": (4, "default: the cores this process may use")},
}
LOOKUP = {"source": (None, ""), "key": (None, 'a name, a list, or { ours = "theirs" }')}
EVENTS = LOOKUP | {
    "time": (None, "each row sees only the events before its own time"),
    "derive": ({"amount": "quantity * price"}, ""),
    "where": ("kind = 'sale'", "which events count at all"),
    "windows": (["30d", "90d"], "default: chosen from the events' spacing"),
    "delay": ("2d", "how late events reach the table"),
}
RELATIONS = {
    "of": (None, "the table that its key joins it to"),
    "summarise": (None, "it has many rows for a key, and no time"),
}
OUTCOME = {
    "table": (None, ""),
    "measure": (None, 'any | none | count | "sum(amount)"'),
    "within": (None, "h, d, w, mo or y after each date"),
    "every": ("1mo", "a row for each key at each such date"),
    "active": ("365d", "only keys with an event this recently"),
    "where": ("amount > 0", "which events count as the outcome"),
    "means": ("stops buying", "the outcome in the report's words"),
}
SPELLS = {
    "key": (None, "who or what each spell belongs to"),
    "start": (None, ""),
    "end": (None, "blank while it runs"),
    "within": (None, "does it end this soon? h, d, w, mo or y"),
    "every": ("1mo", "a row for each live key at each such date"),
    "means": ("cancels", "the outcome in the report's words"),
}
FOLLOW_THE_OUTCOME = ("time", "horizon", "positive", "task", "group")


def commented_brief(brief: Brief, check: TableCheck, read: Collection[str]) -> str:
    """The brief as TOML, with what `check` found written in for the user to correct. `read`: the source's columns."""
    values = brief.model_dump(mode="json", exclude_none=True)  # a dump masks passwords
    values["data"] |= _found(brief, check)
    del values["data"]["columns"]
    document = tomlkit.document()
    document.add(tomlkit.comment("A crispflow brief. Correct what was found, then give this file to `crispflow run`."))
    document.add("name", values["name"])
    document.add("objective", tomlkit.item(values["objective"]).comment("what the model is for, in a sentence"))
    data, shown = values["data"], SHOWN["data"]
    if guess := _guessed_positive(check):  # written in, it would count as the user's word, and costs would rest on it
        shown = shown | {"positive": (guess, "the class to catch; this is a guess, so remove the # if it is right")}
    if brief.outcome:  # written out, these would have to be changed along with it
        data, shown = ({key: part[key] for key in part if key not in FOLLOW_THE_OUTCOME} for part in (data, shown))
    document.add("data", _section(data, shown).add(tomlkit.nl()).add("columns", _column_rules(brief.data, check, read)))
    document.add("derive", _section(values["derive"], {} if brief.derive else {"ratio": ("debt / income", "in SQL")}))
    if brief.tables:
        document.add("tables", _tables(brief))
    if brief.outcome:
        stated = brief.outcome.model_dump(mode="json", exclude_defaults=True)
        stated |= {"key": _one_or_all(brief.outcome.key)} if brief.outcome.start else {"measure": brief.outcome.measure}
        document.add("outcome", _section(stated, SPELLS if brief.outcome.start else OUTCOME))
    document.update({name: _section(values[name], shown) for name, shown in SHOWN.items() if name != "data"})
    return tomlkit.dumps(document)


def _tables(brief: Brief) -> Table:
    tables = tomlkit.table(is_super_table=True)
    for name, settings in brief.tables.items():
        values = settings.model_dump(mode="json", exclude_defaults=True)
        if all(ours == theirs for ours, theirs in settings.key.items()):
            values["key"] = _one_or_all(settings.key)
        shown = (EVENTS if settings.time else LOOKUP) | {key: told for key, told in RELATIONS.items() if key in values}
        tables.add(name, _section(values, shown))
    return tables


def _one_or_all(names: Collection[str]) -> str | list[str]:
    return list(names) if len(names) > 1 else next(iter(names))


def _guessed_positive(check: TableCheck) -> str | None:
    is_guess = any(finding.code == Code.POSITIVE_CLASS for finding in check.findings)
    return check.target.positive if is_guess and check.target else None


def _found(brief: Brief, check: TableCheck) -> dict[str, Any]:
    data = brief.data
    reasons = {finding.column: WHY_LEFT_OUT[finding.code] for finding in check.findings if finding.code in WHY_LEFT_OUT}
    guarded = [column for column in check.columns if column.name in reasons]
    found: dict[str, Any] = {
        key: _names(given, {column.name: reasons[column.name] for column in guarded if column.role == role})
        for key, role, given in (("id", "id", data.id), ("drop", "dropped", data.drop))
    }
    if check.target:
        found["target"] = check.target.name
        found["task"] = "regression" if check.target.task == "regression" else "classification"
        found["positive"] = None if _guessed_positive(check) else check.target.positive
    found |= {"time": check.time_column, "group": check.group_column}
    has_time = check.time_column or data.time
    if not has_time and any(column.type == "date" and column.role == "dropped" for column in guarded):
        found["time"] = False  # or else the next date would take the place of one that could not order the rows
    return {key: value for key, value in found.items() if value is not None}


def _names(given: tuple[str, ...], reasons: dict[str, str]) -> Array:
    names = tomlkit.array()
    if not reasons:
        names.extend(given)
        return names
    for name in given:
        names.add_line(name)
    for name, reason in reasons.items():
        names.add_line(name, comment=reason)
    names.add_line(indent="")
    return names


def _section(values: dict[str, Any], shown: dict[str, tuple[Any, str]]) -> Table:
    table = tomlkit.table()
    for key, (example, meaning) in shown.items():
        if key in values:
            item = _item(values[key])
            table.add(key, item)
            if meaning:
                item.trivia.comment_ws, item.trivia.comment = "  ", f"# {meaning}"
        else:
            table.add(tomlkit.comment(f"{key} = {_item(example).as_string()}" + (f"  # {meaning}" if meaning else "")))
    for key, value in values.items():
        if key not in shown and value != {}:
            table.add(key, _item(value))
    return table


def _column_rules(data: DataSettings, check: TableCheck, read: Collection[str]) -> Table:
    rules = {name: given.model_dump(mode="json", exclude_defaults=True) for name, given in data.columns.items()}
    # The brief's own rules may spell a name in another case, or as it was before data.rename.
    ruled = {name_key(spelling) for name in rules for spelling in (name, data.rename.get(name, name))}
    inputs = [column for column in check.columns if column.role == "input" and name_key(column.name) not in ruled]
    inputs = [column for column in inputs if column.name in read]
    if len(inputs) <= MOST_TYPES_LISTED:
        rules |= {column.name: {"type": column.type} for column in inputs}
    table = tomlkit.table()
    table.add(tomlkit.comment("type: number | category | boolean | date | text | id"))
    table.add(tomlkit.comment('Rules stop a run when broken: Age = { type = "number", min = 18 }'))
    table.add(tomlkit.comment("The rules are min, max, allowed, unique and nullable."))
    for name, rule in rules.items():
        table.add(name, _item(rule))
    return table


def _item(value: Any) -> Any:
    """A value on one line, however deeply it nests."""
    if isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update({key: _item(member) for key, member in value.items()})
        return inline
    if isinstance(value, list) and not isinstance(value, Array):
        array = tomlkit.array()
        array.extend(_item(member) for member in value)
        return array
    return tomlkit.item(value)
