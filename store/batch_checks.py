"""Warnings for odd cells, and the refusal of a batch that has too many."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ..schemas.errors import RejectedBatch
from ..tables import Problem

LEAST_ROWS = 50
MOST_EXTRA_SHARE = 0.25
INPUTS_NAMED = 5
WORDS = {
    Problem.BLANK: "blank",
    Problem.UNREADABLE: "unreadable",
    Problem.UNSEEN: "an unseen level",
    Problem.OUT_OF_RANGE: "out of range",
    Problem.RULE_BROKEN: "against a rule of the brief",
}


def row_warnings(problems: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
    """One text a row. Each distinct combination of problems is worded once."""
    combination, texts = np.zeros(rows, dtype=np.int64), [""]
    for name, found in problems.items():
        if found.any():
            combination, pairs = pd.factorize(combination * len(Problem) + found)
            texts = [
                "; ".join(filter(None, (texts[earlier], problem and f"{name} is {WORDS[problem]}")))
                for earlier, problem in (divmod(pair, len(Problem)) for pair in pairs.tolist())
            ]
    return np.array(texts, dtype=object)[combination]


class Tally:
    """Problems by input, over the chunks of one batch."""

    def __init__(self) -> None:
        self.rows = 0
        self.counts: defaultdict[str, Counter[Problem]] = defaultdict(Counter)

    def add(self, problems: Mapping[str, np.ndarray], rows: int) -> None:
        self.rows += rows
        for name, found in problems.items():
            self.counts[name].update(
                {Problem(code): int(cells) for code, cells in enumerate(np.bincount(found)) if code and cells}
            )

    def faults(self, usual_shares: Mapping[str, float]) -> Iterator[tuple[str, str]]:
        """The inputs that are odd far more often than in the holdout, each with a sentence."""
        for name, counts in self.counts.items() if self.rows >= LEAST_ROWS else ():
            share, usual = counts.total() / self.rows, usual_shares.get(name, 0.0)
            if share - usual > MOST_EXTRA_SHARE:
                kinds = " or ".join(WORDS[problem] for problem, _ in counts.most_common(2))
                yield name, f"{name} is {kinds} in {share:.0%} of the rows, against {usual:.0%} in the holdout."

    def refuse_if_wrong(self, usual_shares: Mapping[str, float]) -> None:
        if faults := [sentence for _, sentence in self.faults(usual_shares)]:
            more = f" So are {len(faults) - INPUTS_NAMED} more inputs." if len(faults) > INPUTS_NAMED else ""
            raise RejectedBatch(
                f"The batch was not scored, as it is probably the wrong file. {' '.join(faults[:INPUTS_NAMED])}{more} "
                "Check its units and columns, or score it as it is with --force."
            )
