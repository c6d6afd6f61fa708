import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.measures.metrics import measure
from crispflow.schemas import BadInput
from crispflow.schemas.brief import DataSettings
from crispflow.store import Project
from crispflow.store.fingerprints import row_hashes
from crispflow.store.manifest import checksum
from crispflow.store.version_rows import read_holdout
from crispflow.tables import read_table
from crispflow.tasks.deployment.pairing import pair_versions

LINEAR = ("modelling.models=linear", "modelling.folds=2", "preparation.balance=none")


@pytest.fixture(scope="module")
def usual_champion(reported, loans, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("champion")
    reported(loans(2000), "status", *LINEAR, workspace=workspace)
    return workspace


@pytest.fixture
def challenge(reported, usual_champion, tmp_path):
    """Stores a champion, then runs a challenger against it."""

    def run(frame, *settings, target="status", champion=None, between=lambda folder: None):
        known = ["data.known=['a', 'b']"] if "day" in frame else []  # either may hold nearly all the skill
        if champion is None:
            shutil.copytree(usual_champion, tmp_path, dirs_exist_ok=True)
        else:
            assert reported(champion, "status", *LINEAR, *known, workspace=tmp_path).result.promoted
        between(Project.find(tmp_path).path_of(1))
        result = reported(frame, target, *LINEAR, *known, *settings, workspace=tmp_path).result
        assert result.decision == "go"
        assert Project.find(tmp_path).registry().champion == (2 if result.promoted else 1)
        return result.promotion

    return run


def test_an_equally_good_challenger_on_new_rows_is_promoted(challenge, loans):
    promotion = challenge(loans(2000, seed=1))
    assert (promotion.promoted, promotion.contest.fresh_rows) == (True, 600)


def test_a_go_that_is_clearly_worse_on_fresh_rows_is_stored_and_not_promoted(challenge, loans):
    promotion = challenge(loans(2000, seed=1), "modelling.models=oner", "modelling.folds=5")
    assert not promotion.promoted
    assert promotion.contest.champion_lead.low > 0
    assert "crispflow promote 2" in promotion.reason


def test_rows_that_the_champion_trained_on_are_not_counted(challenge, loans):
    grown = pd.concat([loans(2000), loans(1000, seed=1)]).rename(columns=str.upper).assign(extra=np.arange(3000) % 3)
    assert 250 < challenge(grown, "data.rename={STATUS='status'}").contest.fresh_rows < 350


def test_a_champion_that_reads_a_dropped_column_forfeits(challenge, loans):
    frame = loans(2000)
    leaking = frame.assign(calls=(frame.status == "bad") + np.random.default_rng(0).normal(size=2000))
    promotion = challenge(leaking, "data.drop=calls", champion=leaking)
    assert (promotion.promoted, promotion.contest.forfeited) == (True, ("calls",))
    assert (promotion.contest.paired_rows, promotion.contest.champion_lead.low > 0) == (600, True)


def levels(seed, sign=1, classes=2):
    """A few columns of few levels, so that rows are alike by chance."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 3, (1500, 3))
    pull = sign * (cells - 1).sum(axis=1) + rng.normal(size=1500)
    status = np.where(pull > 0.5, "bad", np.where((pull < -1) & (classes > 2), "best", "good"))
    return pd.DataFrame(np.array(list("pqr"))[cells], columns=list("abc")).assign(status=status)


def test_where_rows_are_alike_by_chance_the_whole_holdout_decides(challenge):
    promotion = challenge(levels(1), "modelling.models=oner", champion=levels(0))
    assert (promotion.promoted, promotion.contest.fresh_rows) == (False, 450)


def test_a_champion_that_has_stopped_working_is_replaced(challenge):
    assert challenge(levels(1, sign=-1), champion=levels(0)).promoted


def test_with_many_classes_a_new_class_does_not_shift_the_champions_answers(challenge):
    later = levels(1, classes=3)
    later.loc[:29, "status"] = "appealed"
    contest = challenge(later, "evaluation.metric=accuracy", champion=levels(0, classes=3)).contest
    assert contest.champion_figure.value == pytest.approx(contest.challenger_figure, abs=0.04)


def test_last_months_customers_are_known_by_their_key(challenge, loans):
    customers = loans(2000).assign(customer_id=np.arange(2000) + 100, tenure=np.arange(2000) % 37)
    promotion = challenge(customers.assign(tenure=customers.tenure + 1), "preparation.max_inputs=2", champion=customers)
    assert (promotion.promoted, promotion.contest.fresh_rows, promotion.contest.paired_rows) == (False, 0, 600)


def turning(rows):
    """Six rows a day, in which the outcome slowly turns from one input to the other."""
    rng = np.random.default_rng(0)
    (a, b, noise), turn = rng.normal(size=(3, 4000)), np.interp(np.arange(4000), [1800, 3600], [0, 2])
    day = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(4000) // 6, "D")
    status = np.where(a * np.cos(turn) + b * np.sin(turn) + noise / 3 > 0, "bad", "good")
    return pd.DataFrame({"day": day, "a": a, "b": b, "status": status})[:rows]


def as_format_1(frame):
    def strip(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        np.save(
            folder / "rows.npy",
            row_hashes(read_table(DataSettings(source="-"), frame).frame.drop(columns="day", errors="ignore")),
        )
        kept = {name: each for name, each in manifest["checksums"].items() if not name.startswith(("rows", "holdout"))}
        kept["rows.npy"] = checksum((folder / "rows.npy").read_bytes())
        (folder / "manifest.json").write_text(json.dumps(manifest | {"checksums": kept}))

    return strip


def test_after_a_slow_turn_the_challenger_is_judged_as_fitted_up_to_the_champions_end(challenge):
    promotion = challenge(turning(3000), "evaluation.max_gap=0.5", champion=turning(2640))
    assert (promotion.promoted, promotion.contest.fresh_rows) == (True, 360)


def test_a_tie_goes_to_the_newer_data(challenge):
    promotion = challenge(turning(1500), champion=turning(1800))
    assert (promotion.promoted, "newer data" in promotion.reason) == (False, True)


def test_a_champion_without_identities_is_contested_on_later_rows(challenge):
    first = turning(1500).assign(day=pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(1500) // 6 * 7, "D"))
    promotion = challenge(first[:600], champion=first[:498], between=as_format_1(first[:498]))
    assert (promotion.promoted, promotion.contest.fresh_rows) == (True, 102)


def test_without_a_time_it_is_contested_by_its_stored_figure_and_cannot_be_paired(challenge, loans, tmp_path):
    promotion = challenge(
        loans(2000, seed=1), "modelling.models=oner", "modelling.folds=5", between=as_format_1(loans(2000))
    )
    assert (promotion.promoted, promotion.contest.champion_lead) == (False, None)
    with pytest.raises(BadInput, match="version 1 is of an earlier format"):
        pair_versions(*map(Project.find(tmp_path).path_of, (1, 2)))


def test_the_stored_holdout_has_the_reported_figures_and_pairs_two_versions(reported, loans, tmp_path):
    frame = loans(1200).assign(loan_id=np.arange(1200) + 500)
    frame.loc[:9, "status"] = None
    first, second = (
        reported(rows, "status", *LINEAR, *settings, workspace=tmp_path).result
        for rows, settings in ((frame, ()), (frame[::-1], ("data.drop=debt",)))
    )
    folders = [Path(result.report).parent for result in (first, second)]
    held = read_holdout(folders[0])
    assert list(held) == ["row", "loan_id", "status", "prediction", "probability_good", "probability_bad"]
    assert list(held.loan_id.astype(int) - 499) == list(held.row)
    assert list(held.status) == list(frame.status[held.row - 1])
    assert (held.status == held.prediction).mean() == pytest.approx(first.holdout["accuracy"].value)
    pair = pair_versions(*folders)
    figures = [measure("roc_auc", outcome) for outcome in (pair.first, pair.second)]
    assert figures == pytest.approx([first.holdout["roc_auc"].value, second.holdout["roc_auc"].value])


def test_the_same_data_and_brief_are_not_promoted_again(challenge, loans):
    assert "those of version 1" in challenge(loans(2000).sample(frac=1, random_state=0), "compute.workers=1").reason


def test_the_same_data_and_brief_go_to_the_contest_after_an_upgrade(challenge, loans):
    def stored_by_an_earlier_release(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["libraries"]["crispflow"] = "0.2.0"
        (folder / "manifest.json").write_text(json.dumps(manifest))

    assert challenge(loans(2000), between=stored_by_an_earlier_release).promoted


def test_another_positive_class_is_not_promoted(challenge, loans):
    assert "positive class" in challenge(loans(2000, seed=1), "data.positive=good").reason


def test_a_manual_promotion_waits(challenge, loans):
    promotion = challenge(loans(2000, seed=1), "deployment.promote=manual")
    assert not promotion.promoted
    assert "waits" in promotion.reason
