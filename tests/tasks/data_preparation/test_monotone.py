"""A direction is promised only where no column made from the input can break it."""

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.tasks.preflight import check_brief

DOWN = "modelling.monotone={income='down'}"
BURDEN = "derive.burden='debt / income'"


@pytest.mark.parametrize(
    "settings",
    [
        (BURDEN,),
        (BURDEN, "data.drop=income"),
        ("derive.yearly='12 * income'", BURDEN.replace("income", "yearly"), "data.drop=yearly"),
    ],
)
def test_an_input_that_is_derived_from_a_monotone_one_is_refused(brief_of, loans, settings):
    with pytest.raises(BadInput, match="also reads 'burden'"):
        check_brief(brief_of("status", DOWN, *settings), loans(300))


def test_so_is_one_that_is_derived_in_a_lookup_table(brief_of, loans):
    frame = loans(300).assign(key=np.arange(300))
    brief = brief_of("status", DOWN, "tables.pay={key='key', derive={burden='debt / income'}}")
    with pytest.raises(BadInput, match="also reads 'burden'"):
        check_brief(brief, frame[["key", "housing", "status"]], {"pay": frame[["key", "income", "debt"]]})


def test_the_promise_holds_beside_derived_columns_that_are_no_inputs_or_do_not_read_it(model_of, loans):
    others = (BURDEN, "data.drop=burden", "derive.strain='debt * noise'", "modelling.models=linear")
    model, rows = model_of(loans(400), "status", DOWN, *others), loans(50, seed=1)
    chances = [model.score(rows.assign(income=income), force=True).probability_bad for income in range(500, 6000, 900)]
    assert pd.concat(chances, axis=1).diff(axis=1).max(axis=None) <= 0
