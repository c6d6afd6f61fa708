import pandas as pd
import pytest

from crispflow.schemas.brief import DataSettings, Reading
from crispflow.tables import read_batches, read_table


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return str(path)

    return save


@pytest.fixture
def read(save):
    """Read the text of a file, or a frame."""

    def read(content, name="table.csv", **settings):
        if isinstance(content, pd.DataFrame):
            return read_table(DataSettings(source="unused", **settings), content)
        return read_table(DataSettings(source=save(content, name), **settings))

    return read


@pytest.fixture
def load():
    return lambda source, **settings: read_table(DataSettings(source=str(source), **settings))


@pytest.fixture
def read_column(read):
    """Read cells as the column x, beside one of row numbers."""

    def read_column(cells, separator=",", **settings):
        rows = "".join(f'{index}{separator}"{cell}"\n' for index, cell in enumerate(cells))
        return read(f"row{separator}x\n{rows}", **settings)

    return read_column


@pytest.fixture
def rescore(save):
    """The batches of a file's text, read by a contract."""

    def rescore(content, contract, needed=None, name="batch.csv", chunk_rows=100_000, trained=None, **settings):
        reading = Reading(source=save(content, name), **settings)
        return list(
            read_batches(reading, contract, needed or list(contract.by_name()), chunk_rows=chunk_rows, trained=trained)
        )

    return rescore


@pytest.fixture
def values():
    """A column as a list, with None for missing."""
    return lambda column: [None if pd.isna(value) else value for value in column]
