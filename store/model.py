"""A stored version, loaded: it scores new rows and writes itself out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
import pandas as pd

from ..judging.bounds import low_and_high
from ..judging.effects import Expectations
from ..judging.faults import refuse_if_wrong, warning_if_wrong
from ..judging.row_warnings import row_warnings, unusual_problems
from ..judging.tally import Tally
from ..judging.usual import UsualInput, usual_inputs
from ..learners.families import families
from ..learners.points.card import card_of
from ..learners.predictor import Predictor
from ..learners.reasons import row_reasons
from ..measures.grades import grade_of
from ..schemas.brief import Brief, Reading
from ..schemas.card import PointsCard
from ..schemas.contract import Contract, Target
from ..schemas.errors import BadInput
from ..schemas.monitoring import Reference
from ..schemas.results import RunResult
from ..tables import Batch
from ..tables.batches import CHUNK_ROWS
from ..tables.building import Builder
from ..tables.building.sources import Sources
from .estimator import Estimator

CHUNK_CELLS = 3_000_000
MOST_REASONS = 20


@dataclass(frozen=True, repr=False, eq=False)
class StoredModel(Estimator):
    brief: Brief
    contract: Contract
    result: RunResult
    predictor: Predictor
    reference: Reference
    tables: Sources | None = None
    as_of: date | str | None = None

    @property
    def version(self) -> int:
        return self.result.version

    @property
    def target(self) -> Target:
        assert self.contract.target is not None
        return self.contract.target

    @property
    def inputs(self) -> list[str]:
        return self.predictor.preparation.columns

    @cached_property
    def usual(self) -> dict[str, UsualInput]:
        return usual_inputs(self.reference, self.contract, self.predictor.preparation.features)

    @property
    def expectations(self) -> Expectations:
        time_column = next(iter(self.contract.named("time")), None)
        return Expectations(self.predictor, self.target, self.usual, self.reference.score, time_column)

    @property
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
        return Builder(self.contract, self.brief, self.tables, self.as_of)

    def using(self, tables: Sources | None = None, as_of: date | str | None = None) -> Self:
        """This model, with the `tables` and `as_of` of `score` as its defaults."""
        return replace(self, tables={**(self.tables or {}), **(tables or {})}, as_of=as_of or self.as_of)

    @overload
    def score(
        self,
        frame: pd.DataFrame | None = None,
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
            The raw columns, as the training source had them. With [outcome] and `as_of`, leave it out to score every
            key that is active at that date.
        reasons
            How many reasons to give for each row.
        force
            Score a batch that looks wrong, which otherwise raises RejectedBatch.
        tables
            A DataFrame or a path for any table of the brief's [tables]. The others are read from their stored sources.
        as_of
            The date before which events count, in place of each row's own time.

        Examples
        --------
        >>> model.score(applications, reasons=3)
        >>> model.score(tables={"orders": orders}, as_of="2024-07-01")
        """
        if isinstance(reasons, Iterable):  # scikit-learn calls score(X, y)
            return self.default_score(frame, reasons, sample_weight)
        model = self.using(tables, as_of)  # with a new builder: the related tables may have grown since last time
        frame = model.builder.active_keys() if frame is None else frame
        return pd.concat(self.score_batches([model._conform(frame)], reasons, force)).set_axis(frame.index)

    def _scores_and_warning(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        batch, tally = self.using()._conform(frame), Tally()
        scores = self._score_chunk(batch, 0, tally)
        return scores, warning_if_wrong(self.expectations, tally, batch.findings)

    def _conform(self, frame: pd.DataFrame) -> Batch:
        return self.builder.conform(frame, self.inputs, [*self.watched, *self.contract.carried()])

    def read(self, reading: Reading | None, needed: list[str], optional: list[str]) -> Iterator[Batch]:
        """With no `reading`, the rows are the keys that are active as of the date given to `using`."""
        rows = min(CHUNK_ROWS, CHUNK_CELLS // (len(self.inputs) + len(self.target.labels)))
        return self.builder.read_batches(reading, needed, [*optional, *self.watched], rows)

    def actual(self, frame: pd.DataFrame) -> np.ndarray:
        """The target of a conformed frame as class codes or numbers; NaN where it is blank or no known class."""
        values = frame[self.target.name]
        if not self.target.labels:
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
        if not 0 <= reasons <= MOST_REASONS:
            raise BadInput(f"The number of reasons must be from 0 to {MOST_REASONS}.")
        tally, findings = Tally(), ()
        for batch in batches:
            findings = batch.findings
            yield self._score_chunk(batch, reasons, tally)
        if not force:
            refuse_if_wrong(self.expectations, tally, findings)

    def _score_chunk(self, batch: Batch, reasons: int, tally: Tally) -> pd.DataFrame:
        """Its rows are added to the tally."""
        frame, rows = batch.frame, len(batch.frame)
        if not rows:
            raise BadInput("There are no rows to score.")
        problems = {name: batch.problems[name] for name in self.inputs if name in batch.problems}
        columns: dict[str, Any] = {"row": np.arange(rows) + tally.rows + 1}
        carried = {name: title for name, title in self.contract.carried().items() if name in frame}
        columns |= {title: batch.written.column(name, frame) for name, title in carried.items()}
        columns |= self._predictions(frame)
        if reasons:
            sentences = row_reasons(self.predictor, frame, self.reference.typical, self.target, reasons)
            columns |= {f"reason_{place}": reason for place, reason in enumerate(sentences.T, start=1)}
        tally.add(frame.filter(self.watched), problems, self.weights(frame))
        warnings = row_warnings(unusual_problems(self.usual, frame, problems), batch.cautions, rows)
        return pd.DataFrame({**columns, "warnings": warnings, "model_version": self.version})

    def _predictions(self, frame: pd.DataFrame) -> dict[str, Any]:
        outputs = self.predictor.outputs(frame)
        decided = self.predictor.decide(frame, outputs)
        if not self.target.labels:
            bounds = low_and_high(self.reference.bounds, frame, decided) if self.reference.bounds else ()
            return {"prediction": decided, **dict(zip(("low", "high"), bounds, strict=False))}
        columns: dict[str, Any] = {"prediction": pd.Series(self.target.typed_labels()).array.take(decided)}
        columns |= {f"probability_{label}": chance for label, chance in zip(self.target.labels, outputs.T, strict=True)}
        if (points := self.predictor.points(frame)) is not None:
            columns["points"] = points
        if grades := self.reference.grades:
            columns["grade"] = np.array(list(grades), dtype=object)[grade_of(outputs[:, 1], grades)]
        return columns
