import json

import pytest

from peshkar.documents import ErrorCode, UnreadableError, preprocess_document
from peshkar.documents.limits import MAX_HTML_DEPTH
from tests.documents.builders import read_text


def read_page(markup, style=""):
    return read_text(f"<!doctype html><style>{style}</style>{markup}".encode())


@pytest.mark.parametrize(
    "declarations",
    [
        "DISPLAY : None !important",
        "visibility:hidden",
        "opacity:0",
        "font-size:0px",
        "color:#fff",
        "color:transparent",
        "color:navy;background:#000080",
        "text-decoration:red line-through",
        "position:absolute;left:-9999px",
        "height:0;overflow:hidden",
    ],
)
def test_text_hidden_by_inline_style_or_style_sheet_is_not_read(declarations):
    markup = "<p>It is <span {}><b>allowed</b> </span>dismissed."
    assert read_page(markup.format(f'style="{declarations}"')) == "It is dismissed."
    assert read_page(markup.format("class=x"), f"i, p .x {{{declarations}}}") == "It is dismissed."


@pytest.mark.parametrize("tag", ["s", "strike", "del", "font color=white"])
def test_struck_or_white_element_is_not_read(tag):
    assert read_page(f"It is <{tag}>allowed </{tag.split()[0]}>dismissed.") == "It is dismissed."


@pytest.mark.parametrize(
    "style",
    [
        "@media print { p { display: none } }",
        "#x { display: block } p { display: none }",
        "p { visibility: hidden } b { visibility: visible }",
        "p { font-size: 0 } b { font-size: 12px }",
        "body { background: black; color: white }",
        "p:hover, p::before, p:invalid-name { display: none }",
    ],
)
def test_text_that_cascade_displays_is_read(style):
    assert read_page("<p id=x><b>It is dismissed.</b>", style) == "It is dismissed."


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("type=A start=3", "C. Notice D. Reasons"),
        ("type=i", "i. Notice ii. Reasons"),
        ('style="list-style-type: lower-alpha"', "a. Notice b. Reasons"),
        ('style="list-style: none"', "Notice Reasons"),
        ("reversed", "2. Notice 1. Reasons"),
    ],
)
def test_list_items_have_their_labels(attributes, expected):
    assert read_page(f"<ol {attributes}><li>Notice<li>Reasons</ol>") == expected


@pytest.mark.parametrize("tags", ["<div>", "<ul><li>", "<table><tr><td>", "<b>"])
def test_nesting_beyond_limit_raises_too_large(tags):
    with pytest.raises(UnreadableError, match=r"nesting depth .* 2,000") as exc_info:
        read_page(tags * 100_000)
    assert exc_info.value.cause is ErrorCode.TOO_LARGE


def test_deep_nesting_and_omitted_end_tags_within_limit_are_read():
    assert read_page("<div>" * (MAX_HTML_DEPTH - 5) + "It is so.") == "It is so."
    assert read_page("<p><span>It is so.<br>" * 3000).count("It is so.") == 3000


def test_kanoon_response_is_read_with_court_and_url():
    markup = '<h2 class="doc_title">A vs B on 1 May, 1996</h2><p>It is dismissed.</p>'
    content = json.dumps({"tid": 7, "doc": markup, "docsource": "Patna High Court"}).encode()
    assert read_text(content) == "Patna High Court A vs B on 1 May, 1996 It is dismissed."
    assert preprocess_document(content).metadata == {"url": "https://indiankanoon.org/doc/7/"}
