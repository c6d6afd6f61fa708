"""A contract stored by f5f5212 reads its batches as it did. The expected values are those that it gave."""

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.contract import Contract
from crispflow.tables import conform

DATE, NUMBER = {"type": "date"}, {"type": "number", "decimal": "."}


@pytest.mark.parametrize(
    ("stored", "cell", "value"),
    [
        (DATE, "2024-06-01T00:00:00+02:00", pd.Timestamp("2024-05-31 22:00")),
        (DATE, pd.Timestamp("2024-06-01", tz="Europe/Paris"), pd.Timestamp("2024-05-31 22:00")),
        (DATE, "2024-06-01 10:00 CET", None),
        (DATE, "9999-12-31", pd.Timestamp("9999-12-31")),
        (DATE, "99991231", None),
        (DATE, "3 Mrz 2021", pd.Timestamp("2021-03-03")),
        (DATE, "6 Ocak 2021", None),
        (NUMBER, np.float32(0.7), 0.699999988079071),
        (NUMBER, "¥5", 5),
        (NUMBER, "'-5", None),
        (NUMBER | {"unit": ""}, "186.46 CR", 1_864_600_000),
        (NUMBER | {"unit": ""}, "12万", None),
        (NUMBER | {"unit": "Dr"}, "186.46 Cr", None),
        (NUMBER | {"unit": "万"}, "12万", 12),
        (NUMBER | {"unit": "万"}, "2億", None),
    ],
    ids=str,
)
def test_an_older_contract_keeps_its_reading(values, stored, cell, value):
    contract = Contract.model_validate({"columns": [{"name": "x", "source_name": "x"} | stored]})
    assert values(conform(pd.DataFrame({"x": [cell]}), contract, ["x"]).frame["x"]) == [value]
