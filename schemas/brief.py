"""The brief: every setting of a project."""

import re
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

from .criteria import Criterion
from .errors import did_you_mean
from .secrets import hide_password, is_url
from .spans import SpanText

ColumnType = Literal["number", "category", "boolean", "date", "text", "id"]
Missing = Literal["listwise", "impute"]
Balance = Literal["none", "weights", "over", "under", "hybrid"]
Reducer = Literal["missing_ratio", "correlation", "tree", "forest", "pca", "factor"]
Effort = Literal["quick", "normal", "thorough"]
Loss = Literal["squared", "poisson", "gamma", "tweedie"]
# A number's variance is taken to grow as this power of its mean.
VARIANCE_POWERS: dict[Loss, float] = {"squared": 0, "poisson": 1, "tweedie": 1.5, "gamma": 2}
UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%&]|^\.|\.$')


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Path) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _as_list_unless_word(value: Any) -> Any:
    return value if value in ("auto", "none") else _as_list(value)


def _valid_criterion(text: str) -> str:
    return str(Criterion.parse(text))


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
# Every dump of a brief masks the password, so no artifact, report or stored file can hold it.
Source = Annotated[Text, PlainSerializer(hide_password, return_type=str, when_used="json")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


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


class DataSettings(Reading):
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
    drop: Texts = ()
    keep: Texts = ()
    known: Texts = ()
    horizon: SpanText | None = None
    rename: dict[str, str] = {}
    na_values: Texts = ()
    columns: dict[str, ColumnRules] = {}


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
    costs: dict[str, Amount | dict[str, Amount]] | None = None
    capacity: Annotated[float, Field(gt=0, le=1)] | None = None
    incumbent: Text | None = None
    criteria: Annotated[tuple[Annotated[str, AfterValidator(_valid_criterion)], ...], BeforeValidator(_as_list)] = ()
    max_gap: Amount = 0.10
    max_sacrifice: Amount | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    interval: Annotated[float, Field(ge=0.5, lt=1)] | None = None
    grades: dict[Text, Annotated[float, Field(gt=0, le=1)]] | None = None

    @field_validator("grades")
    @classmethod
    def _rising_grades(cls, grades: dict[str, float] | None) -> dict[str, float] | None:
        if grades is None:
            return None
        if len(set(grades.values())) < len(grades) or 1 not in grades.values():
            raise ValueError("give each grade its highest probability: they must rise, and the last must be 1")
        return dict(sorted(grades.items(), key=lambda grade: grade[1]))

    @field_validator("costs")
    @classmethod
    def _one_form_of_costs(cls, costs: dict[str, Any] | None) -> dict[str, Any] | None:
        if costs is None or (costs and all(isinstance(row, dict) for row in costs.values())):
            return costs
        if set(costs) != {"false_positive", "false_negative"} or not all(
            isinstance(cost, float) and cost > 0 for cost in costs.values()
        ):
            raise ValueError(
                "give false_positive and false_negative, both above 0, or a full matrix as costs.ACTUAL.PREDICTED"
            )
        return costs


class DeploymentSettings(Settings):
    promote: Literal["auto", "manual"] = "auto"


class ScheduleSettings(Settings):
    train: str | None = None
    score: str | None = None
    monitor: str | None = None
    timezone: str | None = None
    batch: Source | None = Field(default=None, repr=False)

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in available_timezones():
            raise ValueError(f"'{zone}' is not a time zone.{did_you_mean(zone, available_timezones())}")
        return zone


class ComputeSettings(Settings):
    workers: Annotated[int, Field(ge=1)] | None = None
    dask: str | None = None


class Brief(Settings):
    """What to predict from which table, and what the business counts as success."""

    name: Text | None = None
    objective: Text = ""
    data: DataSettings
    preparation: PreparationSettings = PreparationSettings()
    modelling: ModellingSettings = ModellingSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    deployment: DeploymentSettings = DeploymentSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    compute: ComputeSettings = ComputeSettings()

    @field_validator("name")
    @classmethod
    def _fit_for_a_folder(cls, name: str | None) -> str | None:
        if name is not None and (not name.strip() or UNSAFE_IN_NAME.search(name)):
            raise ValueError("it names a folder, so use letters, digits, spaces, - and _")
        return name

    @model_validator(mode="after")
    def _name_after_the_source(self) -> Self:
        if self.name is None:
            # Frozen for callers; this is still construction.
            object.__setattr__(self, "name", _stem(self.data.source))
        return self

    @property
    def project(self) -> str:
        """The name, which is never empty once the brief is built."""
        return self.name or ""

    @classmethod
    def from_file(cls, path: str | Path) -> "Brief":
        """Read a TOML brief. Its paths are relative to the file."""
        from .brief_file import load_brief

        return load_brief(Path(path))


def _stem(source: str) -> str:
    if is_url(source):
        source = hide_password(source).split("?")[0].rsplit("@", 1)[-1]
    path = Path(source.removesuffix(".gz"))
    stem = UNSAFE_IN_NAME.sub("", re.sub(r"\[.*?\]|\$\{|\}", "", path.stem)).strip(" -_.")
    return stem or UNSAFE_IN_NAME.sub("", path.parent.name) or "table"


def _nearest_setting(key: str, section: type[Settings]) -> str:
    for name, field in Brief.model_fields.items():
        if key in getattr(field.annotation, "model_fields", ()):
            return f" Did you mean '{name}.{key}'?"
    return did_you_mean(key, section.model_fields) or f" The settings here are {', '.join(section.model_fields)}."
