"""Only a database takes a query."""

import pytest

from crispflow.schemas.errors import BadInput

TEXT, QUERY = "a,b\n1,2\n3,4\n", "select * from t where a > 1"


def test_it_is_refused_in_training_and_in_a_batch(read, rescore):
    with pytest.raises(BadInput, match=r"table.csv is not a database.*where = "):
        read(TEXT, query=QUERY)
    with pytest.raises(BadInput, match=r"batch.csv is not a database"):
        rescore(TEXT, read(TEXT).contract, query=QUERY)


def test_it_is_refused_for_a_related_table(cli, save):
    save(TEXT, "rows.csv"), save("a,c\n1,5\n3,6\n", "more.csv")
    more = [f"--set=tables.more.{setting}" for setting in ("source=more.csv", "key=a", f"query={QUERY}")]
    ran = cli("check", "rows.csv", *more)
    assert (ran.status, "more.csv is not a database" in ran.err) == (2, True)


def test_a_model_that_was_trained_with_one_still_reads_its_tables(read, rescore):
    contract = read(TEXT).contract
    stored = contract.model_copy(update={"columns": tuple(column.updated(edition=1) for column in contract.columns)})
    assert list(rescore(TEXT, stored, query=QUERY)[0].frame.a) == [1, 3]
