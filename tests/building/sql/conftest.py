import numpy as np
import pandas as pd
import pytest

from crispflow.sql.building import Table
from crispflow.sql.dialects import dialect_named
from crispflow.sql.query import Query
from crispflow.tables.building import Builder


def built_columns_query(contract, names, dialect):
    """The built columns, each as a model would read it, from the table `rows` with its column `row`."""
    query = Query(dialect_named(dialect))
    table = Table(query, contract, "rows", names)

    def typed(cell):
        if cell.kind == "date":
            return table.seconds(cell.column.name)
        return {"number": cell.number, "boolean": cell.boolean}.get(cell.kind, cell.text)()

    cells = {f"c{at}": typed(table.cell(name)) for at, name in enumerate(names)}
    return query.written(table.rows.select({"place": table.rows.read("row"), **cells}))


@pytest.fixture(scope="session")
def query_of():
    return built_columns_query


@pytest.fixture(scope="session")
def agree(answer, brief):
    """Assert that a database builds from the raw tables what scoring does."""
    latest = {}

    def check(text, contract, tables, dialect, names=None):
        columns = contract.by_name()
        built = [column.name for column in contract.columns if column.built]
        if latest.get("contract") is not contract or latest["tables"] is not tables:  # each dialect asks in turn
            builder = Builder(contract, brief(text), {name: table for name, table in tables.items() if name != "rows"})
            latest.update(
                contract=contract, tables=tables, frame=builder.conform(tables["rows"], [*built, *(names or ())]).frame
            )
        names, expected = names or built, latest["frame"]
        found = answer(dialect, tables, built_columns_query(contract, names, dialect)).sort_values("place")
        for at, name in enumerate(names):
            column, ours, theirs = columns[name], expected[name], found[f"c{at}"]
            about = getattr(getattr(column.built, "expression", None), "text", name)
            if column.type == "date":
                ours = (ours - pd.Timestamp(0).as_unit("us")).dt.total_seconds()
            elif column.type == "boolean":
                ours = ours.cat.codes.where(ours.notna())
            elif column.type != "number":
                ours, theirs = (values.astype(object).where(values.notna(), None).tolist() for values in (ours, theirs))
                assert theirs == ours, about
                continue
            tolerance = 0 if column.is_summary else 1e-12  # a tree may cut between two sums that differ in the last bit
            np.testing.assert_allclose(theirs.to_numpy(float, na_value=np.nan), ours, tolerance, err_msg=about)
        return expected

    return check
