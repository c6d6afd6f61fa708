"""A stored version, loaded: it scores new rows and writes itself out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cached_property, partial
from typing import Any, Self, overload

import numpy as np
import pandas as pd

from ..judging.bounds import low_and_high
from ..judging.effects import Expectations
from ..judging.faults import refuse_if_wrong, warning_if_wrong
from ..judging.row_warnings import row_warnings, unusual_problems
from ..judging.shelf_life import late_rows
from ..judging.tally import Tally
from ..judging.usual import UsualInput, usual_inputs
from ..learners.card import card_of
from ..learners.families import families
from ..learners.predictor import Predictor
from ..learners.reasons import row_reasons
from ..measures.grades import grade_of
from ..schemas.brief import Brief, Reading
from ..schemas.card import PointsCard
from ..schemas.contract import Contract, Target
from ..schemas.errors import BadInput
from ..schemas.frames import Array, frame_of, text_array, values_of
from ..schemas.monitoring import Reference
from ..schemas.results import RunResult
from ..tables import Batch
from ..tables.batches import CHUNK_ROWS, Rows
from ..tables.building import Builder
from ..tables.building.sources import Sources
from .estimator import Estimator
from .kept_builder import KeptBuilder

CHUNK_CELLS = 3_000_000
MOST_REASONS = 20


def _as_rows(given: Any) -> Rows:
    if isinstance(given, Mapping):
        of_columns = all(isinstance(cells, list | tuple | np.ndarray | pd.Series) for cells in given.values())
        return pd.DataFrame(given) if of_columns else [dict(given)]
    if isinstance(given, list | tuple) and all(isinstance(row, Mapping) for row in given):
        return list(map(dict, given))
    if not isinstance(given, pd.DataFrame):
        raise BadInput(f"The rows must be a pandas DataFrame, a dict or a list of dicts, not {type(given).__name__}.")
    return given


@dataclass(frozen=True, repr=False, eq=False)
class StoredModel(Estimator):
    brief: Brief
    contract: Contract
    result: RunResult
    predictor: Predictor
    reference: Reference
    tables: Sources | None = None
    as_of: date | str | None = None
    today: date | None = None  # a schedule's own date, for rows that come without one

    def __getstate__(self) -> dict[str, Any]:
        """Without the related tables that it has in memory."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def version(self) -> int:
        return self.result.version

    @property
    def target(self) -> Target:
        assert self.contract.target is not None
        return self.contract.target

    @cached_property
    def inputs(self) -> list[str]:
        return self.predictor.preparation.columns

    @cached_property
    def usual(self) -> dict[str, UsualInput]:
        return usual_inputs(self.reference, self.contract, self.predictor.preparation.features)

    @cached_property
    def time_column(self) -> str | None:
        return next(reversed(self.contract.named("time")), None)  # a date that is made from periods comes last

    @cached_property
    def expectations(self) -> Expectations:
        return Expectations(self.predictor, self.target, self.usual, self.reference.score, self.time_column)

    @cached_property
    def watched(self) -> list[str]:
        """The inputs, and what helps to judge a batch where it is there: its time tells its season."""
        bounded = [bins.column for bins in self.reference.bounds.inputs] if self.reference.bounds else []
        return list(dict.fromkeys([*self.inputs, *self.contract.named("time", "weight"), *bounded]))

    def weights(self, frame: pd.DataFrame) -> np.ndarray | None:
        """How many cases each row stands for, where the batch was sampled as the training table was."""
        for name in self.contract.named("weight"):
            if name in frame and np.any(frame[name].to_numpy() > 0):
                return frame.loc[:, name].fillna(frame.loc[:, name].median()).clip(lower=0).to_numpy(float)
        return None

    @cached_property
    def builder(self) -> Builder:
        """What reads raw rows and builds the model's columns. It reads each related table once."""
        return Builder(self.contract, self.brief, self.tables, self.as_of, self.today)

    def current_builder(self, as_of: date | str | None = None, database_seconds: float = 0) -> Builder:
        """As `builder`, for a model in long use: a file is read again when it changes, a database after this time."""
        builder, as_of = self._kept_builder.get(database_seconds), as_of or self.as_of
        return builder.at(as_of, self.today) if as_of or self.today else builder

    @cached_property
    def _kept_builder(self) -> KeptBuilder:
        return KeptBuilder(partial(Builder, self.contract, self.brief, self.tables), bool(self.contract.related))

    def using(self, tables: Sources | None = None, as_of: date | str | None = None, today: date | None = None) -> Self:
        """This model, with the `tables` and `as_of` of `score` as its defaults."""
        tables = {**(self.tables or {}), **(tables or {})}
        return replace(self, tables=tables, as_of=as_of or self.as_of, today=today or self.today)

    @overload
    def score(
        self,
        frame: pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        reasons: int = 0,
        force: bool = False,
        tables: Sources | None = None,
        as_of: date | str | None = None,
    ) -> pd.DataFrame: ...

    @overload
    def score(self, frame: pd.DataFrame, reasons: Iterable[Any], *, sample_weight: Any = None) -> float: ...

    def score(
        self,
        frame: Any = None,
        reasons: Any = 0,
        force: bool = False,
        tables: Sources | None = None,
        as_of: date | str | None = None,
        sample_weight: Any = None,
    ) -> pd.DataFrame | float:
        """The columns of a score file: one row for each of `frame`, on the same index.

        Parameters
        ----------
        frame
            The raw columns, as the training source had them: a DataFrame, a dict for one row, or a list of dicts.
            With [outcome] and `as_of`, leave it out to score every key that is active at that date.
        reasons
            How many reasons to give for each row.
        force
            Score a batch that looks wrong, which otherwise raises RejectedBatch.
        tables
            A DataFrame or a path for any table of the brief's [tables]. The others are read from their stored sources.
        as_of
            A date in place of each row's own time. Only events before it count.

        Examples
        --------
        >>> model.score(applications, reasons=3)
        >>> model.score({"Income": 120, "Home": "rent", ...})
        >>> model.score(tables={"orders": orders}, as_of="2024-07-01")
        """
        if isinstance(reasons, Iterable):  # scikit-learn calls score(X, y)
            return self.default_score(frame, reasons, sample_weight)
        model = self.using(tables) if tables else self
        builder = model.current_builder(as_of)
        rows = builder.active_keys() if frame is None else _as_rows(frame)
        columns = self.score_columns(batch := self.conform(rows, builder), reasons, force)
        return frame_of(columns, rows.index if isinstance(rows, pd.DataFrame) else batch.frame.index, copy=True)

    def _scores_and_warning(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        batch, tally = self.conform(frame, self.current_builder()), Tally(self.watched)
        scores = frame_of(self._score_chunk(batch, 0, tally), batch.frame.index, copy=True)
        return scores, warning_if_wrong(self.expectations, tally, batch.findings)

    def conform(self, rows: Rows, builder: Builder) -> Batch:
        """Raw rows, typed and built."""
        return builder.conform(rows, self.inputs, [*self.watched, *self._carried])

    def read(self, reading: Reading | None, needed: list[str], optional: list[str]) -> Iterator[Batch]:
        """With no `reading`, the rows are the keys that are active as of the date given to `using`."""
        rows = min(CHUNK_ROWS, CHUNK_CELLS // (len(self.inputs) + len(self.target.labels)))
        return self.builder.read_batches(reading, needed, [*optional, *self.watched], rows)

    def actual(self, frame: pd.DataFrame) -> np.ndarray:
        """The target of a conformed frame as class codes or numbers; NaN where it is blank or no known class."""
        values = frame[self.target.name]
        if not self.target.kind.has_classes:
            return values.to_numpy(float)
        labels = [float(label) for label in self.target.labels] if values.dtype == float else list(self.target.labels)
        codes = pd.Index(labels).get_indexer(pd.Index(values))
        return np.where(codes < 0, np.nan, codes)

    def to_rules(self) -> str:
        """The model as text that a person can follow.

        Examples
        --------
        >>> print(model.to_rules())
        """
        from ..learners.export.rules import to_rules

        return to_rules(self._exportable(), self.contract, self.target)

    def to_sql(self, table: str | None = None, dialect: str = "postgres") -> str:
        """A query that scores a table of raw rows in a database.

        Parameters
        ----------
        table
            Its name; by default the project's. Related tables are read under their names in the brief.
        dialect
            postgres, sqlite, duckdb, mariadb, or another that sqlglot knows.

        Examples
        --------
        >>> connection.execute(model.to_sql("applications", "sqlite"))
        """
        from ..sql import model_query

        return model_query(self._exportable(), self.contract, self.target, table or self.result.name, dialect)

    def card(self) -> PointsCard:
        """The bins and points of a scorecard."""
        if (card := card_of(self.predictor, self.contract)) is None:
            raise BadInput(
                f"Version {self.version} is a {self.result.chosen} model, which has no card of points. "
                'Set modelling.models = ["points"] and run again.'
            )
        return card

    def _exportable(self) -> Predictor:
        if not self.predictor.learner.exportable:
            names = [name for name, family in families().items() if family.exportable and name != "vote"]
            raise BadInput(
                f"Version {self.version} is a {self.result.chosen} model, which cannot be exported. These can: "
                f"{', '.join(names)}, and a vote of them. List some of them in modelling.models and run again."
            )
        return self.predictor

    def score_batches(self, batches: Iterable[Batch], reasons: int, force: bool) -> Iterator[pd.DataFrame]:
        """As `score`, a chunk at a time. A wrong batch is known, and raises, only after the last chunk."""
        tally, findings = Tally(self.watched), ()
        for batch in batches:
            findings = batch.findings
            yield frame_of(self._score_chunk(batch, reasons, tally), batch.frame.index, copy=True)
        if not force:
            refuse_if_wrong(self.expectations, tally, findings)

    def score_columns(self, batch: Batch, reasons: int, force: bool) -> dict[str, Array]:
        """As `score`, for one whole batch from `conform`, and with no frame around the columns."""
        tally = Tally(self.watched)
        columns = self._score_chunk(batch, reasons, tally)
        if not force:
            refuse_if_wrong(self.expectations, tally, batch.findings)
        return columns

    def _reasons(self, frame: pd.DataFrame, count: int, outputs: np.ndarray) -> dict[str, Array]:
        if not 0 <= count <= MOST_REASONS:
            raise BadInput(f"The number of reasons must be from 0 to {MOST_REASONS}.")
        target, means = self.target, self.brief.outcome and self.brief.outcome.means
        if means and target.positive == "1":
            target = target.model_copy(update={"labels": (target.labels[0], means)})
        sentences = (
            row_reasons(self.predictor, frame, self.reference.typical, target, count, outputs).T if count else ()
        )
        return {f"reason_{place}": text_array(reason) for place, reason in enumerate(sentences, start=1)}

    def _score_chunk(self, batch: Batch, reasons: int, tally: Tally) -> dict[str, Array]:
        """Its rows are added to the tally."""
        frame, rows = batch.frame, len(batch.frame)
        if not rows:
            raise BadInput("There are no rows to score.")
        problems = {name: batch.problems[name] for name in self.inputs if name in batch.problems}
        columns: dict[str, Array] = {"row": np.arange(rows) + tally.rows + 1}
        carried = {name: title for name, title in self._carried.items() if name in frame}
        columns |= {title: values_of(batch.written.column(name, frame)) for name, title in carried.items()}
        outputs = self.predictor.outputs(frame)
        decided = self.predictor.decide(frame, outputs)
        columns |= self._predictions(frame, outputs, decided) | self._reasons(frame, reasons, outputs)
        # A row outside data.where is unlike training by design, and is no sign of a wrong batch.
        inside = ~batch.cautions.get(self.builder.outside_where or "", np.False_)
        judged = {name: found * inside for name, found in problems.items()}
        tally.add(frame, judged, self.weights(frame), (outputs, decided))
        cautions = batch.cautions | late_rows(self.result.life, self.time_column, frame)
        warnings = row_warnings(unusual_problems(self.usual, frame, problems), cautions, rows)
        return columns | {"warnings": text_array(warnings), "model_version": np.full(rows, self.version)}

    def _predictions(self, frame: pd.DataFrame, outputs: np.ndarray, decided: np.ndarray) -> dict[str, Array]:
        columns: dict[str, Array] = {"prediction": self._labels[decided]} if self.target.kind.has_classes else {}
        columns |= dict(zip(self.target.kind.score_columns(self.target.labels), outputs.T, strict=True))
        if bounds := self.reference.bounds:
            columns["low"], columns["high"] = low_and_high(bounds, frame, decided)
        if (points := self.predictor.points(frame)) is not None:
            columns["points"] = points
        if grades := self.reference.grades:
            columns["grade"] = text_array(list(grades))[grade_of(outputs[:, 1], grades)]
        return columns

    @cached_property
    def _labels(self) -> Any:
        return values_of(pd.Series(self.target.typed_labels()))

    @cached_property
    def _carried(self) -> dict[str, str]:
        return self.contract.carried()
