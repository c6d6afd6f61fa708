"""Two versions side by side: their paired difference, and what changed between them."""

from collections.abc import Iterator
from typing import Any, Literal

from ...measures.intervals import leads
from ...measures.metrics import METRICS, measure
from ...schemas.errors import BadInput
from ...schemas.record import Estimate, Record
from ...store import Project, load_model
from ...store.model import StoredModel
from .pairing import pair_versions

Part = Literal["brief", "data", "inputs", "model"]


class Change(Record):
    part: Part
    name: str
    a: Any  # None where that version has no such thing
    b: Any


class Side(Record):
    version: int
    decision: str
    note: str | None
    holdout: float | None  # on its whole holdout
    paired: float | None  # on the common rows


class Comparison(Record):
    metric: str
    rows: int
    a: Side
    b: Side
    difference: Estimate | None  # b less a, with its 95% interval
    better: int | None  # the version that is clearly better
    unpaired: str | None  # why there is no difference
    changes: tuple[Change, ...]


def compare_versions(project: Project, first: int | str, second: int | str) -> Comparison:
    folders = [project.path_of(project.resolve(version)) for version in (first, second)]
    a, b = map(load_model, folders)
    metric = b.result.metric
    rows, figures, difference, better, unpaired = 0, (None, None), None, None, None
    try:
        pair = pair_versions(*folders)
    except BadInput as error:
        unpaired = str(error)
    else:
        rows, figures = len(pair.second.actual), (measure(metric, pair.first), measure(metric, pair.second))
        # A lead in an error is a fall, so a's lead is then b less a.
        (ahead, ours), (behind, theirs) = [(b, pair.second), (a, pair.first)][:: -1 if METRICS[metric].is_loss else 1]
        [difference] = leads(metric, ours, [theirs], pair.groups, b.brief.modelling.seed)
        if difference.low is not None and difference.high is not None:
            better = ahead.version if difference.low > 0 else behind.version if difference.high < 0 else None
    notes = project.registry().notes
    a_side, b_side = (
        Side(
            version=model.version,
            decision=model.result.decision,
            note=notes.get(model.version),
            holdout=model.result.holdout.get(metric, Estimate(value=None)).value,
            paired=figure,
        )
        for model, figure in zip((a, b), figures, strict=True)
    )
    found = {"difference": difference, "better": better, "unpaired": unpaired, "changes": tuple(_changes(a, b))}
    return Comparison(metric=metric, rows=rows, a=a_side, b=b_side, **found)


def _changes(a: StoredModel, b: StoredModel) -> Iterator[Change]:
    before, after = _facts(a), _facts(b)
    for part, facts in before.items():
        for name in facts | after[part]:
            if (old := facts.get(name)) != (new := after[part].get(name)):
                yield Change(part=part, name=name, a=old, b=new)


def _facts(model: StoredModel) -> dict[Part, dict[str, Any]]:
    result, columns = model.result, model.contract.columns
    return {
        "brief": dict(_settings(model.brief.model_dump(mode="json"))),
        "data": {
            "rows": result.rows.read,
            "fingerprint": result.fingerprint[:12],
            "split": result.split.kind,
            **{f"column {column.name}": column.type for column in columns if column.built is None},
        },
        "inputs": dict.fromkeys(result.inputs, "used"),
        "model": {"chosen": result.chosen, "description": result.description},
    }


def _settings(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
