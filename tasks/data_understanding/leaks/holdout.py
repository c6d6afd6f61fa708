"""The leak guards' look at the holdout. It comes after the model is chosen, and can only raise questions."""

from dataclasses import replace

import numpy as np

from ....schemas.brief import Brief
from ....schemas.findings import Code, Question
from ....tables import Table
from ..development import develop
from ..facts import facts_by_column
from ..records import Understanding
from ..table import TypedTable
from ..verdicts import ask_if_known
from .search import look_for_leaks

# A column that was as strong in the development rows has been judged there. A second look would only add false alarms.
LEAST_SKILL, RISE = 0.05, 1.5


def questions_on_holdout(brief: Brief, understanding: Understanding) -> tuple[Question, ...]:
    """Of inputs that give the outcome away only there. The stored model is fitted on those rows too."""
    contract, split, target = understanding.contract, understanding.split, understanding.target
    frame, places = split.all_rows.table, np.arange(len(split.all_rows))
    source = Table(frame, contract, (), "the holdout", places)
    table = TypedTable(brief, understanding.named, source, frame, places, contract.by_name(), facts_by_column(frame))
    held = develop(replace(table, target=target, y=split.all_rows.y), split.holdout, split.group_column)
    before = dict(understanding.profile.skills)
    stronger = {
        table.name_in_brief(name)
        for name, skill in held.skills().items()
        if skill > max(LEAST_SKILL, RISE * before.get(name, 0.0))
    }
    told = {each.column for each in understanding.findings if each.code in (Code.LEAK, Code.SUSPICIOUS)}
    if not (new := stronger - told - table.named.known):
        return ()
    doubted = (each.column for each in look_for_leaks(held).findings if each.code in (Code.LEAK, Code.SUSPICIOUS))
    evidence = (
        f"gives {target.name} away in the holdout, as it does not in the other rows. "
        "The stored model learns from the holdout too."
    )
    return tuple(ask_if_known(table, name, f"{name} {evidence}", [name], [name]) for name in doubted if name in new)
