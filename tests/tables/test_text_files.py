"""Encodings and separators, in training and in the batches of a stored model."""

import locale
import sys

import pytest

from crispflow.schemas.brief import Reading
from crispflow.schemas.contract import Contract
from crispflow.schemas.errors import BadInput

CZECH, RUSSIAN = "Příliš žluťoučký kůň úpěl", "Нижний Новгород и область"


def table_of(words, separator=","):
    return f"city{separator}n\n" + f'"{words}"{separator}1\n' * 5


@pytest.mark.parametrize(
    "cell", ["£408.38", "€12", "Coruña", "Søren Åberg", "½ day", "21°C", "São João", "Größe", "naïve"]
)
def test_a_western_file_is_read_as_one_and_a_cell_is_quoted(read, cell):
    table = read(f"n,x\n1,a\n2,{cell}\n3,{cell}\n".encode("cp1252"), columns={"x": {"type": "category"}})
    [finding] = table.findings
    assert table.frame["x"][1] == cell
    assert ("data.encoding" in finding.message, finding.cells[0].line, finding.cells[0].value) == (True, 3, cell)


def test_windows_offers_its_own_code_page(read, monkeypatch):
    read("a,b\n1,2\n")  # the libraries load as they do here
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(locale, "getencoding", lambda: "cp1251")
        table = read(table_of(RUSSIAN).encode("cp1251"))
    assert (table.frame["city"][0], table.contract.code_pages) == (RUSSIAN, ("cp1251",))


def test_another_code_page_needs_the_setting(read):
    with pytest.raises(BadInput, match=r"data\.encoding"):
        read(table_of(CZECH).encode("cp1250"))
    assert read(table_of(CZECH).encode("cp1250"), encoding="cp1250").frame["city"][0] == CZECH


@pytest.mark.parametrize(("words", "encoding"), [(CZECH, "cp1250"), (RUSSIAN, "cp1251")])
def test_a_contract_stored_without_code_pages_still_has_them_guessed(read, rescore, words, encoding):
    stored = Contract.model_validate(read(table_of(words)).contract.model_dump(exclude={"code_pages"}))
    assert rescore(table_of(words).encode(encoding), stored)[0].frame["city"][0] == words


@pytest.mark.parametrize(("separator", "encoding"), [(" ", "cp1253"), ("~", "iso-8859-7"), (":", "utf-16")])
def test_a_model_reads_a_batch_like_its_own_file_and_a_plain_one(read, rescore, separator, encoding):
    words, trained = "Αθήνα και Πάτρα", Reading(source="unused", separator=separator, encoding=encoding)
    saved = table_of(words, separator).encode(encoding)
    contract = read(saved, separator=separator, encoding=encoding).contract
    for content in (saved, table_of(words)):
        assert rescore(content, contract, trained=trained)[0].frame.iloc[0].tolist() == [words, 1]


@pytest.mark.parametrize(
    "text",
    [
        'name age score\n"Ann Lee" 31 1.5\nBo 45 2.5\n',
        '  name      age   score \n "Ann Lee"   31     1.5\n  Bo\t45     2.5  \n',
        'name age score\n"Ann Lee" 31 1,5\nBo 45 2,5\n',
        "Loans, by branch\nAs of May, 2024\nname;age;score\nAnn Lee;31;1,5\nBo;45;2,5\n",
    ],
)
def test_separators_are_found(read, text):
    assert read(text).frame.to_dict("list") == {"name": ["Ann Lee", "Bo"], "age": [31, 45], "score": [1.5, 2.5]}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Full name\nAnn Lee\nBo Li\n", ["Full name"]),
        ("Date time,n\n2024-01-31 10:00,5\n2024-02-01 11:00,6\n", ["Date time", "n"]),
        ("n,tags\n1,a|b|c|d\n2,e|f|g|h\n3,a|c|e|g\n", ["n", "tags"]),
        ("name;n\nLee, Ann;1\nLi, Bo;2\n", ["name", "n"]),
    ],
)
def test_marks_inside_cells_are_no_separators(read, text, columns):
    assert list(read(text).frame) == columns


@pytest.mark.parametrize("text", ["age net pay\n" + "31 900\n" * 20, "age pay y\n" + "31 900 1\n" * 20 + "800 0\n"])
def test_between_spaces_a_row_that_is_short_is_refused(read, text):
    with pytest.raises(BadInput, match="separated by spaces, but line"):
        read(text)


@pytest.mark.parametrize("cell", ["Re\x1b[31mnt", "Zo\x1b[31më"])
def test_an_escape_code_does_not_make_utf_8_a_code_page(read, cell):
    table = read(f"income,x\n1,{cell}\n" + "2,Owner\n3,Other\n" * 50)
    assert (table.frame["x"][0], table.findings) == (cell, ())
