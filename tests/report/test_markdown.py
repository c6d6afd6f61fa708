from html import unescape

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crispflow.report.blocks import Bullets, CodeBlock, Document, Heading, TableBlock, Text
from crispflow.report.html import to_html
from crispflow.report.markdown import to_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|$~&#!-+=.:;/ \n1aé住", "&amp;", "<b>", "```", "1. ", "---", "    "]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(TEXTS)
@example("<script>alert(1)</script> ![x](http://e.invalid) $a|b$")
def test_text_stays_text_wherever_it_stands(text):
    blocks = [Text(text), Text("", text), Heading(text), Bullets([Text(text)]), TableBlock([text, "b"], [[text, "1"]])]
    html = PARSER.render(to_markdown(Document("t", "", blocks)))
    shown = " ".join(text.split())
    expected = (
        "<h1>t</h1><p>@</p><p><strong>@</strong></p><h3>@</h3><ul><li>@</li></ul><table><thead><tr><th>@</th>"
        '<th style="text-align:right">b</th></tr></thead><tbody><tr><td>@</td><td style="text-align:right">1</td>'
        "</tr></tbody></table>"
    )
    assert html.count("<") == expected.count("<")
    assert unescape(html.replace("\n", "")) == expected.replace("@", shown)


def test_code_cannot_close_its_own_fence():
    code = 'objective = """\n```\n<script>\n"""'
    (fence,) = PARSER.parse(to_markdown(Document("t", "", [CodeBlock(code)])))[3:]
    assert fence.content == f"{code}\n"


def test_escape_codes_are_shown_as_text():
    level = "\x1b[31mred\x9b\u202e"
    document = Document(level, "", [Text(level), TableBlock([level], [[level]]), CodeBlock(level)])
    for text in (PARSER.render(to_markdown(document)), to_html(document)):
        assert text.count(r"\x1b[31mred\x9b\u202e") >= 5
        assert not set(text) & set("\x1b\x9b\u202e")
