"""Texts, titles and lists are typed so that a model can read their words."""

import numpy as np
import pandas as pd
import pytest

from crispflow.tables import Problem, conform

WORDS = {
    "English": (" ", "late parcel never came refund broken agent rude kind thanks quick box"),
    "Hindi": (" ", "देर पार्सल कभी नहीं आया पैसे वापस टूटा अच्छा जल्दी डिब्बा सेवा"),
    "Chinese": ("", "包裹 迟到 退款 损坏 客服 态度 很好 谢谢 快递 盒子 质量 价格"),
    "Thai": ("", "พัสดุ ล่าช้า คืนเงิน เสียหาย บริการ ดี ขอบคุณ เร็ว กล่อง ราคา สินค้า ส่ง"),
    "list": ("|", "Action Drama Comedy Horror Crime War Music Sport Family Western Noir Romance"),
}


def texts(script, rows, length):
    gap, words = WORDS[script]
    return [gap.join(row) for row in np.random.default_rng(0).choice(words.split(), (rows, length))]


@pytest.mark.parametrize("script", WORDS)
@pytest.mark.parametrize("start", ["", "3 ", "12.5", "2024-01-31 "])
def test_texts_are_kept_as_written_and_none_is_in_the_contract(read, values, script, start):
    cells = [start + text for text in texts(script, 200, 6)]
    frame = pd.DataFrame({"note": [*cells, *[""] * 300, "n/a"], "y": np.arange(501) % 2})
    table = read(frame.to_csv(index=False), target="y")
    column = table.contract.columns[0]
    assert (column.type, column.role, column.levels, table.findings) == ("text", "input", (), ())
    batch = conform(frame, table.contract, ["note"])
    assert values(table.frame["note"]) == values(batch.frame["note"]) == [*cells, *[None] * 301]
    assert batch.problems["note"].tolist() == [Problem.NONE] * 200 + [Problem.BLANK] * 301


@pytest.mark.parametrize("script", WORDS)
def test_titles_that_recur_are_levels_and_the_rare_ones_are_known(read, script):
    cells = pd.Series(texts(script, 600, 2))
    [column] = read(cells.to_frame("title")).contract.columns
    assert (column.type, set(column.levels)) == ("category", set(cells))
    assert column.rare_levels == {title for title, rows in cells.value_counts().items() if rows < 5}


def test_codes_and_a_target_are_never_free_text(read):
    frame = pd.DataFrame({"code": [f"AB-{number}" for number in range(200)], "y": texts("English", 200, 6)})
    assert [column.type for column in read(frame, target="y").contract.columns] == ["category", "category"]
