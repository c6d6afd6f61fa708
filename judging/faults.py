"""The faults for which a batch is refused: an input that matters has lost its meaning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ..measures.periods import months_of, with_unit
from ..schemas.errors import RejectedBatch
from ..schemas.findings import Finding
from ..schemas.monitoring import FALSE_ALARMS, LEAST_ROWS, MOST_NAMED, Effect
from ..tables import Problem
from .effects import MOST_MEASURED, Expectations, Restored, amount, describe_effect
from .rescaling import find_rescaling
from .row_warnings import WORDS
from .tally import Tally
from .usual import SEASONAL_SHIFT, UsualInput

# The shares of odd rows, beyond the usual, at which an input is in doubt and at which it is wrong.
DOUBTFUL_SHARE, WRONG_SHARE = 0.10, 0.25
LEAST_EFFECT, LEAST_JOINT_EFFECT = 0.06, 0.12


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
            odd_cells = _odd_cells(usual, values, tally.counts[name], tally.rows, FALSE_ALARMS / len(expected.inputs))
            found = (_other_scale(usual, values, months), odd_cells)
            if oddity := max(filter(None, found), key=lambda oddity: oddity.grave, default=None):
                yield oddity


def _other_scale(usual: UsualInput, values: pd.Series, months: set[int]) -> Oddity | None:
    numbers = values.to_numpy(float) if usual.column.type == "number" else None
    if numbers is None or (rescaling := find_rescaling(usual, numbers, months)) is None:
        return None
    factor, name = rescaling.factor, usual.column.name
    size = f"{float(f'{max(factor, 1 / factor):.2g}'):,.12g} times {'larger' if factor > 1 else 'smaller'}"
    median = f"its median in this batch is {amount(np.median(numbers[with_unit(numbers)]))}"
    sentence = f"{name} is about {size} than usual, as if in another unit: {median}."
    if not rescaling.other_unit:
        sentence = f"{name} has drifted: it is about {size} than usual, and {median}."
    return Oddity(name, sentence, share=float(with_unit(numbers).mean()) ** 0.5, grave=rescaling.other_unit)


def _odd_cells(
    usual: UsualInput, values: pd.Series, counts: Counter[Problem], rows: int, chance: float
) -> Oddity | None:
    shares = {problem: cells / rows for problem, cells in counts.items()}
    expected = {Problem.BLANK: usual.blank_share, Problem.UNSEEN: usual.unknown_share}
    if usual.is_clock or usual.profile.period_shift >= 2 * SEASONAL_SHIFT:
        expected[Problem.UNSEEN] = 1.0  # each period brings levels of its own
    if usual.novelty:  # a code outside the range is a new one
        shares |= {Problem.BLANK: values.isna().mean(), Problem.UNSEEN: usual.unknown_in(values)}
    if Problem.OUT_OF_RANGE in shares and usual.is_code:
        del shares[Problem.OUT_OF_RANGE]
    elif Problem.OUT_OF_RANGE in shares:
        shares[Problem.OUT_OF_RANGE] = float(usual.far_outside(values.to_numpy(float)).mean())
    odd = {problem: share for problem, share in shares.items() if share > expected.get(problem, 0.0)}
    share, allowed = sum(odd.values()), sum(expected.get(problem, 0.0) for problem in odd)

    excess = share - allowed

    def exceeds(margin: float) -> bool:
        return share - allowed > margin and bdtrc(round(share * rows) - 1, rows, allowed + margin / 3) < chance

    if not exceeds(min(DOUBTFUL_SHARE + allowed / 2, WRONG_SHARE)):  # what is common also varies more
        return None
    words = WORDS | ({Problem.UNSEEN: "in unknown words" if usual.is_text else "new"} if usual.novelty else {})
    name, kinds = usual.column.name, " or ".join(words[problem] for problem in sorted(odd, key=odd.__getitem__)[:-3:-1])
    sentence = f"{name} is {kinds} in {share:.0%} of the rows, against {allowed:.0%} in training."
    if usual.is_text and list(odd) == [Problem.UNSEEN]:
        sentence = (
            f"{share:.0%} of the words of {name} are unknown to the model, against {allowed:.0%} when it was tested."
        )
    if usual.takes_new_values:  # more of them than usual is worth an alert, and rejects nothing
        share, allowed = (
            sum(found.get(kind, 0.0) for kind in odd if kind != Problem.UNSEEN) for found in (odd, expected)
        )
    return Oddity(name, sentence, excess, grave=exceeds(WRONG_SHARE))


def find_faults(expected: Expectations, oddities: Iterable[Oddity], tally: Tally) -> list[tuple[Oddity, Effect]]:
    """The grave oddities that move the predictions, the largest effect first."""
    if not (grave := [oddity for oddity in oddities if oddity.grave]):
        return []
    names = [oddity.column for oddity in grave]
    restored = Restored(expected, tally, names)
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


def warning_if_wrong(expected: Expectations, tally: Tally, findings: Iterable[Finding]) -> str:
    causes = _why_wrong(expected, tally, findings)[0]
    return causes and f"These predictions cannot be trusted, and `score` would reject the batch.{causes}"


def _why_wrong(expected: Expectations, tally: Tally, findings: Iterable[Finding]) -> tuple[str, str]:
    """A line for each cause, if there is any, and what to do."""
    faults = [finding.message for finding in findings if finding.severity == "error"]
    advice = "To score it as it is, add --force."
    if not faults:
        found = find_faults(expected, find_oddities(expected, tally), tally)
        faults = [f"{fault.sentence} {describe_effect(effect, expected.target)}" for fault, effect in found]
        advice = "Check that it is the right file, in the usual units. If it is, score it with --force, and retrain."
    more = [f"And {len(faults) - MOST_NAMED} more."] * (len(faults) > MOST_NAMED)
    return "".join(f"\n  {fault}" for fault in (*faults[:MOST_NAMED], *more)), advice
