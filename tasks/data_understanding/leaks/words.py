"""Words that give the outcome away, as "refunded" does in a note that was written afterwards."""

import numpy as np
import scipy

from ....schemas.kinds import Classes
from ....tables import cell
from ..development import Development, applies_to
from ..facts import MOST_LEVELS
from ..skill import Sample
from ..statistics import MOST, QUESTION_ERROR
from ..verdicts import Doubt, Verdicts
from .conditions import rule_of
from .deciding import LEAST_END_RECALL, ORDINARY_END_ODDS, percent


@applies_to(Classes)
def words_that_decide(development: Development, sample: Sample) -> Verdicts:
    """A text is there to be telling, so a word must go further than a flag need. A short list is judged by level."""
    table, class_rows = development.table, np.bincount(sample.y)
    # Among many classes, such as the topics of tickets, each honestly has words of its own.
    least_recall = LEAST_END_RECALL if development.target.kind.has_positive else MOST
    for column, facts in development.suspects():
        if facts.levels is None or (column.type != "text" and facts.distinct <= MOST_LEVELS):
            continue
        from ....learners.words.tokens import words_of  # slow to import, and most tables have no text

        places = np.flatnonzero(~facts.blank[sample.rows])
        texts, text = np.unique(facts.values[sample.rows[places]], return_inverse=True)
        if not len(texts):
            continue
        tokens = words_of(facts.levels[texts])
        holds, shape = tokens.holds.tocsc(), (len(texts), sample.classes)
        by_text = scipy.sparse.csr_array((np.ones(len(places)), (text, sample.y[places])), shape=shape)
        counts = (holds.T @ by_text).tocsr()
        recalls = (counts / class_rows).tocsr().max(axis=1).toarray().ravel() if counts.nnz else np.zeros(0)
        for word in sorted(np.flatnonzero(recalls >= least_recall), key=lambda word: -recalls[word]):
            rule = rule_of(counts[[word]].toarray()[0], class_rows, sample.shares)
            if rule.recall < least_recall or rule.precision < MOST or not rule.is_decisive():
                continue
            marked = np.isin(np.arange(len(sample.y)), places[np.isin(text, holds[:, [word]].indices)])
            if rule.p_value(sample.independent(marked), ORDINARY_END_ODDS) < QUESTION_ERROR / len(tokens.words):
                line = table.source.lines[table.places[sample.rows[marked].min()]].item()
                label = development.target.labels[sample.labels[rule.label]]
                evidence = (
                    f"has a word that all but decides {development.target.name}, as on line {line}: where it "
                    f"occurs, {percent(rule.precision)} of the rows are '{label}', against "
                    f"{percent(rule.share)} of all rows"
                )
                yield Doubt(column.name, evidence, cells=(cell(line, str(tokens.words[word])),))
                break
