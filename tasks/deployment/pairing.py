"""Knowing a version's rows again: in a later table, or in another version's holdout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...learners.levels import CODE
from ...measures.outcome import Outcome
from ...measures.uncertainty import LEAST_TEST_ROWS
from ...schemas.brief import VARIANCE_POWERS, Brief
from ...schemas.contract import Target
from ...schemas.errors import BadInput
from ...schemas.names import PHONE_NAME, is_named
from ...selection.identity import Identity, by_cells, hash_rows, source_keys, told_apart
from ...store.bundle import read_bundle
from ...store.version_rows import RowKeys, VersionRows, read_version_rows
from ...tables import find_column
from ...tables.building import made_from
from ..data_understanding import is_stand_in
from ..data_understanding.records import Understanding
from ..evaluation.holdout import Holdout

CHANGED_SHARE = 0.25  # of the outcomes that would differ between unrelated rows

Places = tuple[np.ndarray, np.ndarray]
NO_PLACES: Places = (np.empty(0, np.intp), np.empty(0, np.intp))


@dataclass(frozen=True, repr=False, eq=False)
class Pair:
    """Two tested models on the same rows, with the second version's outcomes, weights, costs and classes."""

    first: Outcome
    second: Outcome
    groups: np.ndarray | None


def record_rows(brief: Brief, understanding: Understanding, inputs: list[str], holdout: Holdout) -> dict[str, bytes]:
    """The files in which a version keeps its rows."""
    split, contract, outcome = understanding.split, understanding.contract, holdout.outcome
    frame, columns = split.all_rows.table, contract.by_name()
    identity, identities = understanding.identity, split.all_rows.identity
    assert identities is not None
    read = [columns[name] for name in made_from(contract, inputs) if columns[name].built is None]
    of_inputs, input_hashes = by_cells(frame, read)
    group = [columns[split.group_column]] if split.kind == "group" and split.group_column else []
    group_hashes = by_cells(frame, group)[1][~is_stand_in(frame.loc[:, group[0].name])] if group else identities[:0]
    cells = None if identity.alike_by_chance else hash_rows(frame, contract.columns, identity.columns)
    rows = VersionRows(
        keys=RowKeys(
            identity=identity,
            inputs=of_inputs,
            group=source_keys(group),
            time=source_keys([columns[split.time_column]] if split.time_column else []),
            fitted_until=None if split.all_rows.time is None else float(np.nanmax(split.all_rows.time)),
            latest=split.latest,
        ),
        fitted=np.unique(identities if cells is None else cells),
        fitted_inputs=np.unique(input_hashes),
        fitted_groups=np.unique(group_hashes),
        held=identities[holdout.rows.rows],
        actual=outcome.actual,
        outputs=outcome.outputs,
        predicted=outcome.predicted,
        weight=outcome.weight,
        exposure=outcome.exposure,
        groups=holdout.rows.groups,
        costs=outcome.costs,
        stakes=outcome.stakes,
    )
    return rows.files(_scores(brief, understanding, holdout))


def pair_versions(first: Path, second: Path) -> Pair:
    """Two stored versions on the rows that both held out. BadInput says why they cannot be paired."""
    models = read_bundle(first), read_bundle(second)
    opening = f"Versions {models[0].version} and {models[1].version} cannot be paired"
    if not is_same_target(models[0].target, models[1].target):
        raise BadInput(f"{opening}: their targets or positive classes differ.")
    one, other = read_version_rows(first), read_version_rows(second)
    if one is None or other is None:
        old = models[one is not None].version
        raise BadInput(f"{opening}: version {old} is of an earlier format, and stored no holdout. Run its brief again.")
    if one.keys.identity.columns != other.keys.identity.columns:
        raise BadInput(
            f"{opening}: their tables have different columns, and no key in common by which to know a row again. "
            "Add a key, or leave columns out with data.drop and not in the source."
        )
    if one.keys.identity.alike_by_chance and not _is_same_table(one.fitted, other.fitted):
        raise BadInput(f"{opening}: their rows are alike by chance, and their tables differ. Add a key to the table.")
    targets = models[0].target, models[1].target
    ours, theirs = _common(other.held, other.actual, one, *targets)
    if len(ours) < LEAST_TEST_ROWS:
        raise BadInput(f"{opening}: their holdouts share under {LEAST_TEST_ROWS} rows with the same outcomes.")
    power = VARIANCE_POWERS[models[1].result.loss]
    answers = other.actual, other.outputs, other.predicted
    later = Outcome(*answers, other.costs, other.weight, other.exposure, power, other.stakes).on(ours)
    earlier = later.of_rival(*in_classes_of(*targets, one.outputs[theirs], one.predicted[theirs], later.actual))
    return Pair(earlier, later, None if other.groups is None else other.groups[ours])


def is_same_target(old: Target, new: Target) -> bool:
    def described(target: Target) -> tuple[str, str, str]:
        return target.name, target.task, (target.positive or "").casefold()

    return described(old) == described(new)


def in_classes_of(
    old: Target, new: Target, outputs: np.ndarray, predicted: np.ndarray, actual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """An earlier model's outputs and answers in a later table's class codes."""
    if new.kind.is_ranked:
        return outputs, predicted
    codes = _codes(old, new)
    # A class that no longer exists is a wrong answer, whichever it is counted as.
    answers = np.where(codes[predicted] >= 0, codes[predicted], (actual + 1) % len(new.labels))
    return outputs @ (codes[:, None] == np.arange(len(new.labels))), answers


def seen_by(earlier: VersionRows, understanding: Understanding) -> np.ndarray:
    """Whether the earlier version was fitted on each holdout row of this table, or on another row of its group."""
    keys, split = earlier.keys, understanding.split
    frame, seen = split.all_rows.table, np.zeros(len(split.all_rows), dtype=bool)
    signs = [(keys.identity, earlier.fitted), (keys.inputs, earlier.fitted_inputs)]
    signs += [(Identity(columns=keys.group), earlier.fitted_groups)] if keys.group else []
    for identity, fitted in signs:
        hashes = hash_rows(frame, understanding.contract.columns, identity.columns)
        if hashes is not None and not identity.alike_by_chance:
            seen |= np.isin(hashes, fitted)
    if keys.identity.alike_by_chance and (again := identities_for(earlier, understanding)) is not None:
        seen |= np.isin(again, earlier.fitted)
    return seen[split.holdout.rows]


def held_by_both(earlier: VersionRows, target: Target, understanding: Understanding) -> Places:
    """The places of the common rows in this table's holdout, and in the earlier version's."""
    if (identities := identities_for(earlier, understanding)) is None:
        return NO_PLACES
    holdout = understanding.split.holdout
    return _common(identities[holdout.rows], holdout.y, earlier, target, understanding.target)


def identities_for(earlier: VersionRows, understanding: Understanding) -> np.ndarray | None:
    """This table's rows as the earlier version would know them, if it can."""
    identity, rows = earlier.keys.identity, understanding.split.all_rows
    if identity == understanding.identity and not identity.alike_by_chance:
        return rows.identity
    if (hashes := hash_rows(rows.table, understanding.contract.columns, identity.columns)) is None:
        return None
    identities = told_apart(identity, hashes, rows.y)
    return identities if not identity.alike_by_chance or _is_same_table(earlier.fitted, identities) else None


def _is_same_table(one: np.ndarray, other: np.ndarray) -> bool:
    """Among rows that are alike by chance, only a table that holds all of another is a sign of the same cases."""
    return len(np.intersect1d(one, other)) == min(len(one), len(other))


def _common(identities: np.ndarray, actual: np.ndarray, earlier: VersionRows, old: Target, new: Target) -> Places:
    _, ours, theirs = np.intersect1d(identities, earlier.held, return_indices=True)
    if not len(ours):
        return NO_PLACES
    order = np.argsort(ours)  # the contest and `compare` then draw the same resamples, and agree
    ours, theirs = ours[order], theirs[order]
    now, then = actual[ours], earlier.actual[theirs]
    then = then if new.kind.is_ranked else _codes(old, new)[then]
    unrelated = np.random.default_rng(0).permutation(then)
    # Keys can be reused. Where the outcomes differ much, the stored answers were about other cases.
    are_same = np.mean(~np.isclose(now, then)) <= CHANGED_SHARE * np.mean(~np.isclose(now, unrelated))
    return (ours, theirs) if are_same else NO_PLACES


def _codes(old: Target, new: Target) -> np.ndarray:
    """Each old class's new code, or -1."""
    places = {label.casefold(): code for code, label in enumerate(new.labels)}
    places |= {label: code for code, label in enumerate(new.labels)}
    return np.array([places.get(label, places.get(label.casefold(), -1)) for label in old.labels])


def _are_codes(keys: pd.Series) -> bool:
    """A key that the brief does not list is kept only if it cannot be a name, an address, a phone number or a text."""
    if is_named(str(keys.name), PHONE_NAME):
        return False
    return keys.dtype.kind in "fM" or all(CODE.fullmatch(key) and key[0] != "+" for key in keys.dropna().unique())


def _scores(brief: Brief, understanding: Understanding, holdout: Holdout) -> pd.DataFrame:
    """The holdout under the names of a score file, with its target."""
    target, rows, outcome = understanding.target, holdout.rows, holdout.outcome
    columns: dict[str, object] = {"row": understanding.source_rows[rows.rows] + 1}
    carried = understanding.contract.carried()
    listed = {find_column(name, understanding.contract, "the table", "data.id") for name in brief.data.id}
    kept = [name for name in carried if name in listed or (not listed and _are_codes(rows.column(name)))]
    columns |= {carried[name]: rows.column(name).array for name in kept}
    if target.kind.has_classes:
        labels = pd.Series(target.typed_labels()).array
        actual, answers = labels.take(outcome.actual), {"prediction": labels.take(outcome.predicted)}
        answers |= dict(zip(target.kind.score_columns(target.labels), outcome.outputs.T, strict=True))
    else:
        actual, answers = outcome.actual, {"prediction": outcome.predicted}
    title = f"actual_{target.name}" if target.name in columns | answers else target.name
    return pd.DataFrame({**columns, title: actual, **answers})
