"""Warnings for odd cells, and the faults for which a batch is refused: an input that matters has lost its meaning."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ..measures.drift import drawn_by_weight
from ..measures.periods import months_of, with_unit
from ..schemas.errors import RejectedBatch
from ..schemas.findings import Finding
from ..schemas.monitoring import LEAST_ROWS, Effect
from ..tables import Problem
from .effects import MOST_MEASURED, Expectations, Restored, amount, describe_effect
from .rescaling import find_rescaling
from .usual import SEASONAL_SWING, UsualInput

SAMPLE_ROWS = (500, 20_000)
SAMPLE_CELLS = 2_000_000
USUAL_BLANKS = 0.01
# The shares of odd rows, beyond the usual, at which an input is in doubt and at which it is wrong.
DOUBTFUL_SHARE, WRONG_SHARE = 0.10, 0.25
BY_CHANCE = 0.001
LEAST_EFFECT = 0.06
LEAST_JOINT_EFFECT = 0.12
INPUTS_NAMED = 5
PREDICT_CALLER = 4  # frames from a warning up to the line that called `predict`
WORDS = {
    Problem.BLANK: "blank",
    Problem.UNREADABLE: "unreadable",
    Problem.UNSEEN: "an unseen level",
    Problem.OUT_OF_RANGE: "out of range",
    Problem.RULE_BROKEN: "against a rule of the brief",
}


def unusual_problems(
    inputs: Mapping[str, UsualInput], frame: pd.DataFrame, problems: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Without blanks that training was used to, and without values that only time has put out of range."""
    unusual = {}
    for name, found in problems.items():
        if found.any():
            usual = inputs[name]
            expected = (found == Problem.BLANK) & (usual.blank_share >= USUAL_BLANKS)
            if usual.column.type == "number":
                expected |= (found == Problem.OUT_OF_RANGE) & frame.loc[:, name].between(*usual.reach).to_numpy()
            unusual[name] = np.where(expected, Problem.NONE, found).astype(np.int8)
    return unusual


def row_warnings(problems: Mapping[str, np.ndarray], cautions: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
    """One text a row. Each distinct combination of problems is worded once."""
    worded = [(marked.astype(np.int8), {1: words}) for words, marked in cautions.items()]
    worded += [
        (found, {problem: f"{name} is {words}" for problem, words in WORDS.items()}) for name, found in problems.items()
    ]
    combination, texts = np.zeros(rows, dtype=np.int64), [""]
    for found, words in worded:
        if found.any():
            combination, pairs = pd.factorize(combination * len(Problem) + found)
            texts = [
                "; ".join(filter(None, (texts[earlier], words.get(problem))))
                for earlier, problem in (divmod(pair, len(Problem)) for pair in pairs.tolist())
            ]
    return np.array(texts, dtype=object)[combination]


class Tally:
    """What is kept of a batch as its chunks pass: its odd cells, counted, and a shuffled sample of its rows."""

    def __init__(self) -> None:
        self.rows = 0
        self.counts: defaultdict[str, Counter[Problem]] = defaultdict(Counter)
        self._random = np.random.default_rng(0)
        self._kept: list[pd.DataFrame] = []
        self._lots, self._weight = np.empty(0), np.empty(0)

    def add(self, frame: pd.DataFrame, problems: Mapping[str, np.ndarray], weight: np.ndarray | None = None) -> None:
        for name, found in problems.items():
            self.counts[name].update(
                {Problem(code): int(cells) for code, cells in enumerate(np.bincount(found)) if code and cells}
            )
        # The rows that draw the lowest lots are kept, so the sample does not depend on where the chunks end.
        most = int(np.clip(SAMPLE_CELLS // max(1, frame.shape[1]), *SAMPLE_ROWS))
        lots = self._random.random(len(frame))
        drawn = np.flatnonzero(lots < self._lots[-1]) if len(self._lots) == most else np.argsort(lots)[:most]
        rows = pd.concat([*self._kept, frame.iloc[drawn].set_axis(drawn + self.rows)])
        lots = np.append(self._lots, lots[drawn])
        lowest = np.argsort(lots)[:most]
        self._weight = np.append(self._weight, np.ones(len(drawn)) if weight is None else weight[drawn])[lowest]
        self._kept, self._lots, self.rows = [rows.iloc[lowest]], lots[lowest], self.rows + len(frame)

    @property
    def places(self) -> np.ndarray:
        """Of the sample's rows in the batch."""
        return self._kept[0].index.to_numpy()[drawn_by_weight(self._weight)]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """In the proportions of the cases that the rows stand for."""
        return self._kept[0].iloc[drawn_by_weight(self._weight)].reset_index(drop=True)


@dataclass(frozen=True)
class Oddity:
    """An input whose cells are not what they were: empty, unreadable, new or in another unit."""

    column: str
    sentence: str
    share: float  # of the rows that it concerns
    grave: bool

    def matters(self, effect: Effect) -> bool:
        return effect.size >= LEAST_EFFECT * self.share


def find_oddities(expected: Expectations, tally: Tally) -> Iterator[Oddity]:
    """At most one for each input, whatever its effect."""
    if tally.rows < LEAST_ROWS:
        return
    sample, time_column, months = tally.sample, expected.time_column, set()
    if time_column in sample and sample[time_column].dtype.kind == "M":
        months = set(months_of(sample[time_column].to_numpy()).tolist())
    for name, usual in expected.inputs.items():
        if name in sample:
            values = sample.loc[:, name]
            found = (_other_scale(usual, values, months), _odd_cells(usual, values, tally.counts[name], tally.rows))
            if oddity := max(filter(None, found), key=lambda oddity: oddity.grave, default=None):
                yield oddity


def _other_scale(usual: UsualInput, values: pd.Series, months: set[int]) -> Oddity | None:
    numbers = values.to_numpy(float) if usual.column.type == "number" else None
    if numbers is None or (rescaling := find_rescaling(usual, numbers, months)) is None:
        return None
    factor, name = rescaling.factor, usual.column.name
    size = f"{float(f'{max(factor, 1 / factor):.2g}'):,.12g} times {'larger' if factor > 1 else 'smaller'}"
    typical = amount(np.median(numbers[with_unit(numbers)]))
    sentence = f"{name} is about {size} than usual (typically {typical}), as if in another unit."
    if not rescaling.other_unit:
        sentence = f"{name} has drifted: it is about {size} than usual (typically {typical})."
    return Oddity(name, sentence, share=float(with_unit(numbers).mean()) ** 0.5, grave=rescaling.other_unit)


def _odd_cells(usual: UsualInput, values: pd.Series, counts: Counter[Problem], rows: int) -> Oddity | None:
    shares = {problem: cells / rows for problem, cells in counts.items()}
    expected = {Problem.BLANK: usual.blank_share, Problem.UNSEEN: usual.unseen_share}
    if usual.is_clock or usual.habit.swing >= 2 * SEASONAL_SWING:
        expected[Problem.UNSEEN] = 1.0  # each period brings levels of its own
    if Problem.OUT_OF_RANGE in shares:
        shares[Problem.OUT_OF_RANGE] = float(usual.far_outside(values.to_numpy(float)).mean())
    odd = {problem: share for problem, share in shares.items() if share > expected.get(problem, 0.0)}
    share, allowed = sum(odd.values()), sum(expected.get(problem, 0.0) for problem in odd)

    def exceeds(margin: float) -> bool:
        return share - allowed > margin and bdtrc(round(share * rows) - 1, rows, allowed + margin / 3) < BY_CHANCE

    if not exceeds(min(DOUBTFUL_SHARE + allowed / 2, WRONG_SHARE)):  # what is common also varies more
        return None
    name, kinds = usual.column.name, " or ".join(WORDS[problem] for problem in sorted(odd, key=odd.__getitem__)[:-3:-1])
    sentence = f"{name} is {kinds} in {share:.0%} of the rows, against {allowed:.0%} in training."
    return Oddity(name, sentence, share - allowed, grave=exceeds(WRONG_SHARE))


def find_faults(expected: Expectations, oddities: Iterable[Oddity], tally: Tally) -> list[tuple[Oddity, Effect]]:
    """The grave oddities that move the predictions, the largest effect first."""
    if not (grave := [oddity for oddity in oddities if oddity.grave]):
        return []
    names = [oddity.column for oddity in grave]
    restored = Restored(expected, tally.sample, names)
    effects = [(oddity, restored.effect([oddity.column])) for oddity in grave[:MOST_MEASURED]]
    effects.sort(key=lambda pair: -pair[1].size)
    if (faults := [(oddity, effect) for oddity, effect in effects if oddity.matters(effect)]) or len(grave) == 1:
        return faults
    first, together = effects[0][0], restored.effect(names)  # weak inputs may matter together
    sentence = f"{first.sentence} With it, {len(grave):,} inputs are as odd."
    return [(replace(first, sentence=sentence), together)] if together.size >= LEAST_JOINT_EFFECT else []


def refuse_if_wrong(expected: Expectations, tally: Tally, findings: Iterable[Finding]) -> None:
    causes, advice = _why_wrong(expected, tally, findings)
    if causes:
        raise RejectedBatch(f"The batch was not scored, as its predictions could not be trusted.{causes}\n{advice}")


def warn_if_wrong(expected: Expectations, tally: Tally, findings: Iterable[Finding]) -> None:
    if causes := _why_wrong(expected, tally, findings)[0]:
        message = f"These predictions cannot be trusted, and `score` would reject the batch.{causes}"
        warnings.warn(message, UserWarning, stacklevel=PREDICT_CALLER)


def _why_wrong(expected: Expectations, tally: Tally, findings: Iterable[Finding]) -> tuple[str, str]:
    """A line for each cause, if there is any, and what to do."""
    faults = [finding.message for finding in findings if finding.severity == "error"]
    advice = "To score it as it is, add --force."
    if not faults:
        found = find_faults(expected, find_oddities(expected, tally), tally)
        faults = [f"{fault.sentence} {describe_effect(effect, expected.target)}" for fault, effect in found]
        advice = "Check that it is the right file, in the usual units. If it is, score it with --force, and retrain."
    more = [f"And {len(faults) - INPUTS_NAMED} more."] * (len(faults) > INPUTS_NAMED)
    return "".join(f"\n  {fault}" for fault in (*faults[:INPUTS_NAMED], *more)), advice
