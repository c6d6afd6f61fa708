import gzip

import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables.formats import delimited

HEADER = "name,age,score,outcome\n"
BODY = "Zoë,31,1.5,good\nJosé,45,2.5,bad\nAnn,27,3.5,good\n"
CLEAN = HEADER + BODY
COLUMNS = {
    "name": ["Zoë", "José", "Ann"],
    "age": [31, 45, 27],
    "score": [1.5, 2.5, 3.5],
    "outcome": ["good", "bad", "good"],
}
SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "quotes after spaces": CLEAN.replace(",good", ', "good"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "header ends in a separator": HEADER.replace("\n", ",\n") + BODY,
    "rows end in a separator": HEADER + BODY.replace("\n", ",\n"),
}
NOTED = {
    "title": "Loans, by branch\n\n" + CLEAN,
    "padded title": "Loans,,,\n,,,\n" + CLEAN,
    "export details": "Report,Loans\nExported,2024-01-31\nBy,Ann\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title over decimal commas": "Loans, by branch\n" + CLEAN.replace(",", ";").replace(".", ","),
    "comments": "# by Ann, Bo, Cy, Di\n# in May\n" + CLEAN,
    "group names": "who,who,result,result\n" + CLEAN,
    "units": HEADER + ",years,points,\n" + BODY,
    "one unit": HEADER + ",-,$,\n" + BODY,
    "ruled header": HEADER + "----,-,-,\n" + BODY,
    "empty rows": CLEAN.replace("bad\n", "bad\n\n  \n,,,\n") + ",,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("bad\n", f"bad\n\nPage two\n{HEADER}"),
    "totals": CLEAN + "Total,103,7.5,\n",
    "footnote": CLEAN + "\nSource: the branch survey\n",
}


@pytest.mark.parametrize("target", [None, " Outcome"])
@pytest.mark.parametrize("form", [*SAME, *NOTED])
def test_untidy_file_reads_as_the_clean_one(read, rescore, form, target):
    text = (SAME | NOTED)[form]
    table = read(text, target=target)
    assert table.frame.to_dict("list") == COLUMNS
    assert form in SAME or {finding.code for finding in table.findings} == {"layout"}
    [batch] = rescore(text, read(CLEAN).contract)
    assert batch.frame.to_dict("list") == COLUMNS
    assert bool(batch.findings) == (form in NOTED and form != "empty columns")


@pytest.mark.parametrize("size", [1, 17, 40])
def test_rows_and_lines_do_not_depend_on_where_blocks_end(read, monkeypatch, size):
    text = CLEAN + '"two\nlines",1,1,bad\n\n' + f"Page two\n{HEADER}" + BODY * 9 + "Bo,oops,1,bad\nTotal,1,2,\n"
    whole = read(text)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", size)
    pieces = read(text)
    assert pieces.frame.equals(whole.frame)
    assert (len(pieces.frame), pieces.frame["name"][3]) == (32, "two\nlines")
    assert [(cell.line, cell.value) for cell in pieces.findings[-1].cells] == [(37, "oops")]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", "Besançon"),
        ("utf-16", "Besançon"),
        ("cp1252", "Müller – Besançon, déjà payé"),
        ("cp932", "東京都のお客様からの注文"),
        ("gb18030", "北京市的客户已经付款"),
    ],
)
def test_encodings(read, encoding, words):
    assert read(("city,n\n" + f'"{words}",1\n' * 5).encode(encoding)).frame["city"][0] == words


def test_the_only_accent_may_come_late_in_a_gzipped_file(read):
    text = "city\tn\n" + "Leeds\t1\n" * 100_000 + "Zürich\t2\n"
    assert read(gzip.compress(text.encode("cp1252"), mtime=0), "t.TSV.gz").frame["city"].iloc[-1] == "Zürich"


@pytest.mark.parametrize("header", ['"","a","b"', '"a","b"', "Unnamed: 0,a,b"])
def test_row_names_are_marked(read, header):
    table = read(f'{header}\n"1",5,"x"\n"2",6,"y"\n')
    assert [column.unnamed for column in table.contract.columns] == [True, False, False]
    assert table.frame["a"].tolist() == [5, 6]


def test_odd_and_repeated_names_are_kept(read):
    table = read('a,a,a_2,"[x] <y>: ""z"", w",年齢\n1,2,3,4,5\n')
    assert list(table.frame) == ["a", "a_3", "a_2", '[x] <y>: "z", w', "年齢"]


def test_years_can_be_names(read):
    assert list(read("land,2019,2020,2021\nNL,4,9,2\nDE,1,5,3\n").frame) == ["land", "2019", "2020", "2021"]


def test_a_single_column(read):
    assert read("age\n31\n45\n").frame["age"].tolist() == [31, 45]


def test_a_short_row_is_filled_and_reported(read):
    table = read(CLEAN + "Bo,50\nCy,51,1.0,bad\n")
    assert table.frame.iloc[3].isna().tolist() == [False, False, True, True]
    assert [(finding.severity, finding.cells[0].line) for finding in table.findings] == [("warning", 5)]


def test_total_is_a_level_where_it_recurs(read):
    assert len(read("sex,n\nTotal,3\nMale,1\nFemale,2\nTotal,5\n").frame) == 4


@pytest.mark.parametrize("first", ["good", ""])
def test_last_rows_with_only_a_sentence_are_cases_where_the_column_holds_sentences(read, first):
    assert len(read(f"review,label\nwould buy it again,{first}\nit broke at once,\nnot as shown here,\n").frame) == 3


def test_lines_are_counted_past_cells_with_line_breaks(read):
    table = read(HEADER + '"a\nb\nc",1,1,"d\n""e"", f"\n' + BODY * 2 + "Bo,oops,1,bad\n")
    assert table.frame["outcome"][0] == 'd\n"e", f'
    assert table.findings[0].cells[0].line == 12


def test_header_settings(read):
    assert read(BODY, header=False, target="column_4").frame["column_2"].tolist() == [31, 45, 27]
    assert read("a,b,c,d\n\n" + CLEAN, header=3).frame.to_dict("list") == COLUMNS


def test_a_label_given_as_the_target_does_not_move_the_header(read):
    with pytest.raises(BadInput, match="No column 'bad'"):
        read(CLEAN, target="bad")


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "is empty"),
        ("\n ,\n", {}, "is empty"),
        (HEADER, {}, "only a header"),
        (BODY, {"target": "outcome"}, "data.header = false"),
        ("red,small\nred,big\nblue,small\n", {}, "data.header = false"),
        (CLEAN, {"target": "outcom"}, "No column 'outcom' in table.csv. Did you mean 'outcome'?"),
        (CLEAN + "Lee, Ann,3,1.5,bad\n", {}, "line 5 has 5 cells"),
        (CLEAN + '"Bo,3,1.5,bad\n' + BODY, {}, 'quote (") on line 5 is never closed'),
        (CLEAN + 'Bo,3,1.5,"bad\n', {}, 'quote (") on line 5 is never closed'),
        (CLEAN + '"Bo,3,1,bad\n"Cy",4,1,bad\n', {}, 'quote (") on line 5 is never closed'),
        (CLEAN, {"header": 9}, "nothing on line 9"),
        (CLEAN, {"encoding": "klingon"}, "data.encoding"),
        (CLEAN, {"encoding": "ascii"}, "data.encoding"),
        (CLEAN, {"separator": ";;"}, "data.separator"),
        (bytes(range(256)) * 20, {}, "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {"name": "t.csv.gz"}, "not a whole gzip file"),
        (",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000 + "1\n", {}, "the limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_file_gets_its_cause(read, content, settings, message):
    with pytest.raises(BadInput) as error:
        read(content, **settings)
    assert message in str(error.value)


@pytest.mark.parametrize("size", [1, 30])
def test_a_quoted_cell_after_a_space_may_straddle_two_blocks(read, monkeypatch, size):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", size)
    assert read("n,note\n" + '1, "a,\nb\nc\n"\n2, "d"\n' * 5).frame["note"].tolist() == ["a,\nb\nc", "d"] * 5
