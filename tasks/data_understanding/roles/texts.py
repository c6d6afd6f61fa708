"""Columns whose cells hardly repeat: texts, whose words a model reads, or else names and codes."""

import re

import numpy as np
import pandas as pd

from ....schemas.contract import Column
from ....schemas.findings import Code
from ....schemas.names import HONORIFICS, WORDING_NAME, is_named
from ..bands import FEWEST_ROWS_SHOWN
from ..facts import Facts
from ..keys.detection import is_key, is_personal, names_each_row
from ..statistics import MOST
from ..table import TypedTable
from ..verdicts import Assign, Verdicts, note

SENTENCE_WORDS = 5  # more than a person's name has
NO_NAME = re.compile(r"[\d|;:/&+_!?]")


def text_columns(table: TypedTable) -> Verdicts:
    for column, facts in table.inputs():
        name, is_text = column.name, column.type == "text"
        if not is_text and not (column.type == "category" and column.rules.type is None and facts.mostly_distinct):
            continue
        if column.rules.type == "text" or (is_text and name in table.named.keep) or _is_wording(column, facts):
            yield from [] if is_text else [Assign(name, type="text")]
            yield note(Code.FREE_TEXT, "info", name, f"{name} is text, so the models read its words.")
        elif is_text:
            is_id = is_key(column, facts) or is_personal(column, facts) or names_each_row(column, facts)
            yield Assign(name, type="id" if is_id else "category")


def _is_wording(column: Column, facts: Facts) -> bool:
    """Whether its cells have several words, share some of them, and are no people's names."""
    from ....learners.words.tokens import words_of  # slow to import, and most tables have no text

    if not facts.filled or is_key(column, facts) or is_personal(column, facts):
        return False
    texts = facts.some_levels()
    tokens = words_of(pd.Index(texts))
    holds = tokens.holds
    # A number, or a word that all cells have, is part of a code such as a link.
    in_texts = holds.sum(axis=0)
    is_telling = ~np.char.isdigit(tokens.words) & (in_texts < MOST * len(texts))
    length = np.median(np.bincount(tokens.text, is_telling[tokens.ids], len(texts)))
    if length < 2:
        return False
    if length <= SENTENCE_WORDS and 2 * (holds @ np.isin(tokens.words, list(HONORIFICS)) > 0).sum() > len(texts):
        return False
    if length >= SENTENCE_WORDS:
        return True
    is_shared = is_telling & (in_texts >= FEWEST_ROWS_SHOWN)
    if is_shared.sum() < 2:
        return False
    # People's names are plain letters: two words, or a few that others seldom have.
    are_plain = sum(NO_NAME.search(text) is None for text in texts) >= MOST * len(texts)
    are_short = np.median([len(text.split()) for text in texts]) <= 2
    return is_named(column.name, WORDING_NAME) or not (are_plain and (are_short or is_shared[tokens.ids].mean() < 0.5))
