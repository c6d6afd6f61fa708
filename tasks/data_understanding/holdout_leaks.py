"""The leak guards' look at the holdout. It comes after the model is chosen, and can only raise questions."""

from dataclasses import replace

import numpy as np

from ...schemas.brief import Brief
from ...schemas.findings import Code, Question
from ...tables import Table
from .development import Development
from .guards import run_development_guards
from .records import Understanding
from .study import Study, facts_by_column

# A column that was as strong in the development rows has been judged there. A second look would only add false alarms.
LEAST_SKILL, RISE = 0.05, 1.5


def questions_on_holdout(brief: Brief, understanding: Understanding) -> tuple[Question, ...]:
    """Of inputs that give the outcome away only there. The stored model is fitted on those rows too."""
    contract, split = understanding.contract, understanding.split
    frame, places = split.all_rows.table, np.arange(len(split.all_rows))
    table = Table(frame, contract, (), "the holdout", places)
    columns = contract.by_name()
    study = Study(brief, understanding.named, table, frame, places, columns, facts_by_column(frame), [])
    study.target, study.y = understanding.target, split.all_rows.y
    held = Development(study, understanding.target, replace(split, development=split.holdout))
    before = dict(understanding.profile.skills)
    stronger = {
        study.in_a_brief(name)
        for name, skill in held.skills().items()
        if skill > max(LEAST_SKILL, RISE * before.get(name, 0.0))
    }
    if not stronger:
        return ()
    run_development_guards(held)
    told = {each.column for each in understanding.findings if each.code in (Code.LEAK, Code.SUSPICIOUS)}
    questions = []
    for finding in study.findings:
        name = finding.column
        if finding.code in (Code.LEAK, Code.SUSPICIOUS) and name and name in stronger - told - study.named.known:
            message = (
                f"{name} gives {understanding.target.name} away in the holdout, as it does not in the other rows. "
                "The stored model learns from the holdout too. Is it known before the outcome?"
            )
            answers = (study.naming("known", name), study.naming("drop", name))
            questions.append(Question(code=Code.SUSPICIOUS, column=name, message=message, answers=answers))
    return tuple(questions)
