"""The brief: every setting of a project."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    field_validator,
    model_validator,
)

from .building import AS_OF
from .criteria import Criterion
from .errors import did_you_mean
from .secrets import hide_password, is_url
from .spans import Span, SpanText

ColumnType = Literal["number", "category", "boolean", "date", "text", "id"]
Missing = Literal["listwise", "impute"]
Balance = Literal["none", "weights", "over", "under", "hybrid"]
Reducer = Literal["missing_ratio", "correlation", "tree", "forest", "pca", "factor"]
Effort = Literal["quick", "normal", "thorough"]
Loss = Literal["squared", "poisson", "gamma", "tweedie"]
# A number's variance is taken to grow as this power of its mean.
VARIANCE_POWERS: dict[Loss, float] = {"squared": 0, "poisson": 1, "tweedie": 1.5, "gamma": 2}
UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%&]|^\.|[. ]$')
DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # Windows has no such folder
LONGEST_NAME = 100
LAST_START, LAST_END = "last start", "last end"  # of a table of spells, as outcome.until
SUM = re.compile(r"\s*sum\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Path) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _as_list_unless_word(value: Any) -> Any:
    return value if value in ("auto", "none") else _as_list(value)


def _as_pairs(value: Any) -> Any:
    names = _as_list(value)
    return {str(name): name for name in names} if isinstance(names, list | tuple) else names


def _not_empty(span: str) -> str:
    if not Span.parse(span).count:
        raise ValueError("must be longer than 0")
    return span


def _plain_name(name: str) -> str:
    if not name or name != " ".join(name.split()) or not name.isprintable():
        raise ValueError("a name cannot be empty, or have stray spaces or line breaks")
    return name


def rough_days(span: str | None) -> float:
    """For telling which of two spans is longer."""
    if span is None:
        return 0
    parsed = Span.parse(span)
    return parsed.count * {"h": 1 / 24, "d": 1, "w": 7, "mo": 30, "y": 365}[parsed.unit]


def _known_timezone(zone: str) -> str:
    if zone not in available_timezones():
        raise ValueError(f"'{zone}' is not a time zone.{did_you_mean(zone, available_timezones())}")
    return zone


def _valid_criterion(text: str) -> str:
    return str(Criterion.parse(text))


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
# Every dump of a brief masks the password, so no artifact, report or stored file can hold it.
Source = Annotated[Text, PlainSerializer(hide_password, return_type=str, when_used="json")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Period = Annotated[SpanText, BeforeValidator(_as_text), AfterValidator(_not_empty)]
Name = Annotated[str, AfterValidator(_plain_name)]
TimeZone = Annotated[str, AfterValidator(_known_timezone)]
Derivations = dict[Name, Text]  # a new column, and its expression


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no setting '{key}'.{_nearest_setting(str(key), cls)}")
        return values


class ColumnRules(Settings):
    type: ColumnType | None = None
    format: str | None = None  # of a date, in strftime's codes
    min: float | str | None = None  # text for a date
    max: float | str | None = None
    allowed: Texts | None = None
    unique: bool = False
    nullable: bool = True

    @field_validator("min", "max", mode="before")
    @classmethod
    def _dates_as_text(cls, value: Any) -> Any:
        return value.isoformat() if hasattr(value, "isoformat") else value


class Reading(Settings):
    """Where a table is, and what settles an ambiguous file."""

    source: Source = Field(repr=False)
    query: str | None = None
    sheet: Text | None = None
    header: Literal[False] | Annotated[int, Field(ge=1)] | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    na_values: Texts = ()

    def at(self, source: str) -> "Reading":
        """Another file or database, read in the same way."""
        kept = {name: getattr(self, name) for name in Reading.model_fields}
        return Reading(**kept | {"source": source, "query": self.query if is_url(source) else None})


class Typing(Reading):
    """A table whose columns are yet to be typed."""

    source: Source = Field(default="", repr=False)  # empty where a DataFrame, or [outcome], takes its place
    where: Text | None = None
    drop: Texts = ()
    keep: Texts = ()
    rename: dict[str, str] = {}
    columns: dict[str, ColumnRules] = {}


class DataSettings(Typing):
    """The table and its columns. Only `check` and `segment` can do without a target."""

    target: Text | None = None
    positive: Text | None = None
    favourable: Text | None = None
    protected: Texts = ()
    weight: Text | None = None
    exposure: Text | None = None
    population_rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    validation: Source | None = Field(default=None, repr=False)
    task: Literal["auto", "classification", "regression"] = "auto"
    time: Literal[False] | str | None = None
    group: Literal[False] | str | None = None
    id: Texts = ()
    known: Texts = ()
    horizon: SpanText | None = None
    timezone: TimeZone | None = None


class TableSettings(Typing):
    """A related table: a lookup with one row for each key or, if it has a time, events."""

    key: Annotated[dict[str, Text], BeforeValidator(_as_pairs), Field(min_length=1)]  # ours: theirs
    time: Literal[False] | Text | None = None  # false: none of its dates is its time
    of: Text | None = None  # the table that `key` joins it to, in place of the rows
    summarise: bool = False
    derive: Derivations = {}
    windows: Annotated[tuple[Period, ...], BeforeValidator(_as_list)] | None = None
    delay: Annotated[SpanText, BeforeValidator(_as_text)] | None = None

    @model_validator(mode="after")
    def _only_events_have_spans(self) -> Self:
        if not (self.time or self.of) and (self.windows is not None or self.delay):
            raise ValueError("windows and delay are for events. Name the column that dates them in time")
        if short := [window for window in self.windows or () if rough_days(window) <= rough_days(self.delay)]:
            raise ValueError(f"no event reaches the window '{short[0]}' in time, with a delay of '{self.delay}'")
        return self


class OutcomeSettings(Settings):
    """Makes the rows, their time and the target: from a table of events, or from the spells in data.source."""

    table: Text = ""
    key: Texts = ()
    start: Text | None = None
    end: Text | None = None
    ends: bool | None = None  # None: as the events show
    measure: str = "any"
    within: Period
    every: Period | None = None
    active: Period | None = None
    where: Text | None = None
    until: str | None = None
    means: Name | None = None

    @field_validator("measure")
    @classmethod
    def _known_measure(cls, measure: str) -> str:
        if measure not in ("any", "none", "count") and not SUM.fullmatch(measure):
            raise ValueError(f"should be any, none, count or a sum such as 'sum(amount)', not '{measure}'")
        return measure

    @field_validator("until", mode="before")
    @classmethod
    def _a_date(cls, value: Any) -> Any:
        if value in (None, LAST_START, LAST_END):
            return value
        try:
            moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else str(value))
        except ValueError:
            raise ValueError(f"'{value}' is not a date. Write one as 2024-06-30") from None
        return moment.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")

    @model_validator(mode="after")
    def _events_or_spells(self) -> Self:
        of_spells = {"key": self.key, "start": self.start, "end": self.end}
        if self.table and (any(of_spells.values()) or self.until in (LAST_START, LAST_END)):
            raise ValueError("give either table, for events, or key, start and end, for the spells in data.source")
        if not self.table and not all(of_spells.values()):
            missing = " and ".join(name for name, value in of_spells.items() if not value)
            raise ValueError(
                f"spells also need {missing}"
                if any(of_spells.values())
                else "name a table of events in table, or the key, start and end of the spells in data.source"
            )
        if self.start and (self.active or self.where or self.measure != "any" or self.ends is False):
            raise ValueError("measure, where, active and ends are for events. Choose among spells with data.where")
        if self.table and self.ends and not (self.measure == "any" and self.where):
            raise ValueError('ends needs measure = "any", and a where that picks the event which ends a key\'s life')
        return self

    @property
    def summed(self) -> str | None:
        return match[1] if (match := SUM.fullmatch(self.measure)) else None


class PreparationSettings(Settings):
    missing: Literal["auto", Missing] = "auto"
    balance: Literal["auto", Balance] = "auto"
    reduce: Annotated[Literal["auto", "none"] | tuple[Reducer, ...], BeforeValidator(_as_list_unless_word)] = "auto"
    max_inputs: Annotated[int, Field(ge=1)] | None = None


class ModellingSettings(Settings):
    models: Annotated[Literal["auto"] | tuple[str, ...], BeforeValidator(_as_list_unless_word)] = "auto"
    effort: Effort = "normal"
    holdout: float = Field(default=0.3, gt=0, lt=1)
    folds: int = Field(default=5, ge=2, le=50)
    seed: int = Field(default=0, ge=0, lt=2**31)
    params: dict[str, dict[str, Any]] = {}
    loss: Literal["auto", Loss] = "auto"
    time: Literal["auto", "none"] = "auto"
    monotone: dict[str, Literal["up", "down"]] = {}


class Weights(Settings):
    stability: Amount = 5
    training: Amount = 2
    validation: Amount = 3
    explainability: Amount = 0

    @model_validator(mode="after")
    def _some_weight(self) -> Self:
        if self.total == 0:
            raise ValueError("at least one weight must be above 0")
        return self

    @property
    def total(self) -> float:
        return self.stability + self.training + self.validation + self.explainability


class EvaluationSettings(Settings):
    metric: str = "auto"
    weights: Weights = Weights()
    costs: dict[str, Amount | str | dict[str, Amount]] | None = None
    capacity: Annotated[float, Field(gt=0, le=1)] | None = None
    incumbent: Text | None = None
    criteria: Annotated[tuple[Annotated[str, AfterValidator(_valid_criterion)], ...], BeforeValidator(_as_list)] = ()
    max_gap: Amount = 0.10
    max_sacrifice: Amount | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    interval: Annotated[float, Field(ge=0.5, lt=1)] | None = None
    grades: dict[Text, Annotated[float, Field(gt=0, le=1)]] | None = None
    life: Period | None = None
    accepted_groups: Texts = ()

    @field_validator("grades")
    @classmethod
    def _rising_grades(cls, grades: dict[str, float] | None) -> dict[str, float] | None:
        if grades is None:
            return None
        if len(set(grades.values())) < len(grades) or 1 not in grades.values():
            raise ValueError("give each grade its highest probability: they must rise, and the last must be 1")
        return dict(sorted(grades.items(), key=lambda grade: grade[1]))

    @property
    def costs_by_row(self) -> bool:
        return any(isinstance(cost, str) for cost in (self.costs or {}).values())

    @field_validator("costs")
    @classmethod
    def _one_form_of_costs(cls, costs: dict[str, Any] | None) -> dict[str, Any] | None:
        if costs is None or (costs and all(isinstance(row, dict) for row in costs.values())):
            return costs
        if set(costs) != {"false_positive", "false_negative"} or not all(
            (isinstance(cost, float) and cost > 0) or (isinstance(cost, str) and cost.strip())
            for cost in costs.values()
        ):
            raise ValueError(
                "give false_positive and false_negative, each above 0 or an expression, or a full matrix as "
                "costs.ACTUAL.PREDICTED"
            )
        return costs


class DeploymentSettings(Settings):
    promote: Literal["auto", "manual"] = "auto"
    export: Literal["sql"] | None = None
    record: bool = True


class ScheduleSettings(Settings):
    train: str | None = None
    score: str | None = None
    monitor: str | None = None
    timezone: TimeZone | None = None
    batch: Source | None = Field(default=None, repr=False)
    output: Source | None = Field(default=None, repr=False)
    table: Name | None = None
    top: Annotated[int, Field(ge=1)] | None = None
    carry: Texts = ()
    reasons: int = Field(default=0, ge=0, le=20)


class ComputeSettings(Settings):
    workers: Annotated[int, Field(ge=1)] | None = None
    dask: str | None = None


class Brief(Settings):
    """What to predict from which table, and what the business counts as success."""

    name: Text | None = None
    objective: Text = ""
    data: DataSettings = DataSettings()
    derive: Derivations = {}
    tables: dict[Name, TableSettings] = {}
    outcome: OutcomeSettings | None = None
    preparation: PreparationSettings = PreparationSettings()
    modelling: ModellingSettings = ModellingSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    deployment: DeploymentSettings = DeploymentSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    compute: ComputeSettings = ComputeSettings()

    @field_validator("name")
    @classmethod
    def _fit_for_a_folder(cls, name: str | None) -> str | None:
        if name is not None and (not name.strip() or UNSAFE_IN_NAME.search(name) or DEVICE_NAME.fullmatch(name)):
            raise ValueError("it names a folder, so use letters, digits, spaces, - and _, and no device such as NUL")
        if name is not None and len(name) > LONGEST_NAME:
            raise ValueError(f"it names a folder, so it can have at most {LONGEST_NAME} characters")
        return name

    @model_validator(mode="after")
    def _name_after_the_source(self) -> Self:
        if self.name is None:
            # Frozen for callers; this is still construction.
            object.__setattr__(
                self, "name", source_stem(self.data.source or (self.outcome.table if self.outcome else ""))
            )
        return self

    @model_validator(mode="after")
    def _each_child_has_a_parent(self) -> Self:
        for name, table in self.tables.items():
            if table.of and table.of not in self.tables:
                hint = did_you_mean(table.of, self.tables) or " To join it to the rows themselves, remove that setting."
                raise ValueError(f"tables.{name}.of: there is no table '{table.of}'.{hint}")
        for name, table in self.tables.items():
            if self.tables[self.ancestry(name)[-1]].of:
                raise ValueError(f"tables.{name}.of leads round in a circle. One of those tables must join the rows")
            if (table.windows is not None or table.delay) and not self.is_dated(name):
                raise ValueError(f"tables.{name}: windows and delay are for events, and {table.of} has no time")
        return self

    @model_validator(mode="after")
    def _follow_the_outcome(self) -> Self:
        """Fill in what [outcome] settles, so that every phase finds it under [data]."""
        outcome, data = self.outcome, self.data
        if outcome is None:
            return self
        if outcome.table and not self.is_dated(outcome.table):
            names = list(filter(self.is_dated, self.tables))
            hint = did_you_mean(outcome.table, names) or f" Give [tables.{outcome.table}] a source, a key and a time."
            raise ValueError(f"outcome.table: there is no table of events '{outcome.table}'.{hint}")
        if outcome.active and rough_days(outcome.active) <= rough_days(self.delay_of(outcome.table)):
            raise ValueError(f"outcome.active must be longer than tables.{outcome.table}.delay")
        for setting, value in (("time", AS_OF), ("horizon", outcome.within)):
            if getattr(data, setting) not in (None, value, outcome.start):
                raise ValueError(f"[outcome] makes data.{setting} '{value}'. Remove data.{setting}")
        if taken := {data.target, *self.derive} & {AS_OF, *self.outcome_key}:
            raise ValueError(f"[outcome] makes the column '{taken.pop()}'. Give the target or derived one another name")
        settled: dict[str, Any] = {"time": AS_OF, "horizon": outcome.within, "target": data.target or "outcome"}
        settled["id"] = tuple(dict.fromkeys([*(name for name in self.outcome_key if name not in data.keep), *data.id]))
        if outcome.start:  # it takes the place of a target that the brief had before
            settled |= {"positive": "1", "task": "auto"}
        elif data.target not in self.derive and data.task == "auto":
            is_class = outcome.measure in ("any", "none")
            settled |= {"positive": data.positive or "1"} if is_class else {"task": "regression"}
        object.__setattr__(self, "data", data.model_copy(update=settled))
        return self

    def ancestry(self, table: str) -> list[str]:
        """The table, the one that it is `of`, and so on. The last is joined to the rows."""
        line = [table]
        while line[-1] in self.tables and (parent := self.tables[line[-1]].of) and parent not in line:
            line.append(parent)
        return line

    def is_dated(self, table: str) -> bool:
        return table in self.tables and any(self.tables[name].time for name in self.ancestry(table))

    def delay_of(self, table: str) -> str | None:
        return next(filter(None, (self.tables[name].delay for name in self.ancestry(table))), None)

    @property
    def outcome_key(self) -> tuple[str, ...]:
        """The columns that [outcome] makes a row for."""
        if self.outcome is None:
            return ()
        return self.outcome.key or tuple(self.tables[self.ancestry(self.outcome.table)[-1]].key)

    @property
    def has_events(self) -> bool:
        return any(table.time for table in self.tables.values())

    @property
    def summarises(self) -> bool:
        return any(table.time or table.summarise for table in self.tables.values())

    @property
    def builds(self) -> bool:
        return bool(self.derive or self.tables or self.outcome or self.data.where or self.evaluation.costs_by_row)

    @property
    def related(self) -> dict[str, TableSettings]:
        """Every table that is joined to the rows. With [outcome], data.source is one."""
        return (self.keys_table if self.data.source else {}) | self.tables

    @property
    def keys_table(self) -> dict[str, TableSettings]:
        """With [outcome]: data.source as the spells or as a lookup of the keys, under its file's name."""
        if self.outcome is None:
            return {}
        name = source_stem(self.data.source) if self.data.source else "spells" if self.outcome.start else "keys"
        shared = {setting: getattr(self.data, setting) for setting in Typing.model_fields}
        settings = TableSettings.model_validate(shared | {"where": None, "key": self.outcome_key})
        return {f"{name} keys" if name in self.tables else name: settings}

    @property
    def project(self) -> str:
        """The name, which is never empty once the brief is built."""
        return self.name or ""

    @classmethod
    def from_file(cls, path: str | Path) -> "Brief":
        """Read a TOML brief. Its paths are relative to the file."""
        from .brief_file import load_brief

        return load_brief(Path(path))


def source_stem(source: str) -> str:
    if is_url(source):
        source = hide_password(source).split("?")[0].rsplit("@", 1)[-1]
    path = Path(source.removesuffix(".gz"))
    stem = UNSAFE_IN_NAME.sub("", re.sub(r"\[.*?\]|\$\{|\}", "", path.stem)).strip(" -_.")
    stem = (stem or UNSAFE_IN_NAME.sub("", path.parent.name))[:LONGEST_NAME].strip(" .")
    return "table" if not stem or DEVICE_NAME.fullmatch(stem) else stem


def _nearest_setting(key: str, section: type[Settings]) -> str:
    for name, field in Brief.model_fields.items() if section not in (TableSettings, OutcomeSettings) else ():
        if key in getattr(field.annotation, "model_fields", ()):
            return f" Did you mean '{name}.{key}'?"
    return did_you_mean(key, section.model_fields) or f" The settings here are {', '.join(section.model_fields)}."
