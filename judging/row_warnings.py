"""What is odd about each row, in words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..schemas.frames import array_of
from ..tables import Problem
from .usual import USUAL_SHARE, UsualInput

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
    """Without blanks and new levels that training was used to, or values that only time has put out of range."""
    unusual = {}
    for name, found in problems.items():
        if np.count_nonzero(found):
            usual = inputs[name]
            expected = (found == Problem.BLANK) & (usual.blank_share >= USUAL_SHARE)
            expected |= (found == Problem.UNSEEN) & (usual.unseen_share >= USUAL_SHARE)
            if usual.column.type == "number":
                values, (low, high) = array_of(frame, name), usual.reach
                expected |= (found == Problem.OUT_OF_RANGE) & (values >= low) & (values <= high)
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
            pairs, combination = np.unique(combination * len(Problem) + found, return_inverse=True)
            texts = [
                "; ".join(filter(None, (texts[earlier], words.get(problem))))
                for earlier, problem in (divmod(pair, len(Problem)) for pair in pairs.tolist())
            ]
    return np.array(texts, dtype=object)[combination]
