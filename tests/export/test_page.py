"""Tests of the HTML format in Chromium and Firefox, at a desktop's and a phone's size."""

import dataclasses
import re

import pytest
from selenium.webdriver import Keys

from peshkar.annotations import Span
from peshkar.annotations.record import Case, Fact, Opinion, OpinionKind, Quotation
from tests.export.builders import (
    SCRIPT_INJECTION,
    export_to_string,
    make_injection_document,
    make_long_document,
    replace_record,
)
from tests.record.markup import parse_markup

DOCUMENT = make_long_document()
REFERENCE = (
    "Harbhajan Tandel v. State of Haryana, 2024 INSC 9001 (Supreme Court of India, 14 March 2024)"
)
# Steps through each mention of each fact, and reports what the reader sees.
VISIT_MENTIONS = """[...document.querySelectorAll('.provisions li li a, .precedents a')].flatMap(
    link => link.dataset.spans.split(' ').map((_, index) => {
        (index ? document.querySelector('[data-action=next]') : link).click();
        const [range] = CSS.highlights.get('evidence');
        const box = range.getClientRects()[0];
        const row = document.elementFromPoint(box.x + 1, box.y + box.height / 2).closest('.row');
        const labels = [row.querySelector('.location'), document.querySelector('.position')];
        return [range.toString(), ...labels.map(label => label.textContent)];
    }))"""
COUNT_BROKEN_LINKS = (
    "[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length"
)
desktop_only = pytest.mark.parametrize("browser", ["desktop"], indirect=True)


@pytest.fixture
def open_page(browser, tmp_path):
    def open_documents(*documents):
        (path := tmp_path / "page.html").write_text(export_to_string(documents, "html"), "utf-8")
        browser.driver.get(path.as_uri())

    return open_documents


def get_selector(sentence, id_prefix="d0"):
    return f"#{id_prefix}-{sentence.start}"


def find_sentence(offset):
    return next(sentence for sentence in DOCUMENT.sentences if offset < sentence.end)


def click_filter(browser, selector, article="#d0"):
    if browser.is_phone:
        browser.click(f"{article} .toolbar [data-action=filters]")
    browser.click(f"{article} .map {selector}")
    if browser.is_phone:
        browser.click(f"{article} .panel-head button")


def select_sentences(browser, first, last):
    script = "getSelection().setBaseAndExtent(arguments[0], 0, arguments[1].parentNode, 1)"
    browser.evaluate(script, *(browser.find_element(get_selector(item)) for item in (first, last)))


def make_divided_document():
    """Paragraph 3 is quoted, and a dissent starts at paragraph 20."""
    sentences = DOCUMENT.sentences
    opinions = (
        Opinion("A. Rao", OpinionKind.MAJORITY, sentences[1].start, sentences[57].end),
        Opinion("B. Sen", OpinionKind.DISSENTING, sentences[58].start, sentences[-1].end),
    )
    return replace_record(
        DOCUMENT,
        opinions=opinions,
        quotations=(Quotation(sentences[8].start, sentences[9].end),),
        bail=Fact("granted", sentences[-1].start, sentences[-1].end),
    )


def test_every_mention_is_in_view_with_page_and_paragraph_of_json(browser, open_page):
    open_page(DOCUMENT)
    record = DOCUMENT.record
    mentions = [m for item in (*record.provisions, *record.precedents) for m in item.mentions]
    assert len(mentions) > 40
    for mention, (text, margin, toolbar) in zip(
        mentions, browser.evaluate(VISIT_MENTIONS), strict=True
    ):
        sentence = find_sentence(mention.start)
        assert text == DOCUMENT.text[mention.start : mention.end]
        assert margin == f"¶ {sentence.paragraph} PDF p. {sentence.page}"
        assert toolbar.endswith(f" · ¶ {sentence.paragraph} · PDF p. {sentence.page}")
    assert " ".join(browser.get_texts(".words p")).split() == DOCUMENT.text.split()
    assert browser.evaluate(COUNT_BROKEN_LINKS) == 0


def test_keyboard_steps_through_mentions_and_returns_to_record(browser, open_page):
    open_page(DOCUMENT)
    browser.find_element(".precedents a").send_keys(Keys.ENTER)
    for keys, expected in [((Keys.ENTER, "n"), 3), ((Keys.LEFT,), 2), (("p", "p"), 5)]:
        browser.press_keys(*keys)
        assert browser.get_texts("#stepper .count") == [f"{expected} of 5"]
    for selector in (".position", ".up", "[data-action=reasoning]", ".selected"):
        assert browser.is_in_view(selector)
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    browser.press_keys("b")
    assert browser.is_in_view(".precedents a:focus")


def test_filter_and_reload_keep_sentence_in_place(browser, open_page):
    open_page(DOCUMENT)
    selector = get_selector(DOCUMENT.sentences[80])
    browser.scroll_to(selector)
    top = pytest.approx(browser.get_top(selector), abs=2)
    browser.click("[data-action=reasoning]")
    assert set(browser.get_texts(".role")) == {"Analysis", "Ratio", "Ruling"}
    assert browser.get_top(selector) == top
    browser.driver.refresh()
    assert browser.get_top(selector) == top
    assert browser.get_texts(".gap")[1] == (
        "15 sentences hidden · Petitioner argues · ¶ 10–14 · PDF pp. 8–11Show"
    )
    click_filter(browser, "[value=ANALYSIS]")
    assert browser.is_in_view(".gap.selected")
    click_filter(browser, "[data-action=all]")
    assert browser.is_in_view(selector)


def test_filter_of_second_judgment_stays_in_it(browser, open_page):
    open_page(*(make_long_document(20, name) for name in ("Asha Rao", "Bina Sen", "Chitra Das")))
    assert [text[:8] for text in browser.get_texts("#contents a")] == [
        "Asha Rao",
        "Bina Sen",
        "Chitra D",
    ]
    assert browser.is_in_view("#contents a")
    browser.scroll_to("#d1 .RATIO span")
    click_filter(browser, "[data-action=none]", "#d1")
    assert browser.get_texts("#d1 .title") == ["2 of 3: Bina Sen v. State of Haryana"]
    assert browser.is_in_view("#d1 .title")
    assert browser.is_in_view("#d1 .gap")
    assert browser.get_texts("#d0 .gap, #d2 .gap") == []
    browser.click("#d1 .outcome a")
    assert browser.get_texts("#d1 .role") == ["Ruling"]


def test_page_shows_new_facts_and_has_no_accessibility_violation(browser, open_page):
    open_page(make_divided_document(), make_long_document(2))
    assert browser.get_texts("#d0 .badges strong") == ["allowed", "bail granted"]
    assert browser.get_texts("h3") == ["Majority opinion by A. Rao", "Dissenting opinion by B. Sen"]
    assert (
        " ".join(browser.get_texts(".quoted")).split()
        == " ".join(sentence.text for sentence in DOCUMENT.sentences[8:10]).split()
    )
    browser.click(".opinions p + p a")
    assert browser.get_texts("#d0 .position") == [
        "Facts · ¶ 20 · PDF p. 15 · Dissenting opinion by B. Sen"
    ]
    browser.click("[data-action=reasoning]")
    if browser.is_phone:
        browser.click(".toolbar [data-action=filters]")
    assert browser.find_accessibility_violations() == []


def test_role_map_has_large_target_that_goes_to_role(browser, open_page):
    open_page(DOCUMENT)
    browser.click(".skip a")
    if browser.is_phone:
        browser.click(".toolbar [data-action=filters]")
    size = browser.find_element(".RPC .track").size
    assert min(size.values()) >= (40 if browser.is_phone else 24)
    browser.click(".RPC .track")
    assert browser.is_in_view(".block.RPC span")


@desktop_only
def test_copy_has_only_court_words_and_optionally_citation(browser, open_page):
    document = make_divided_document()
    sentences = list(document.sentences)
    first, header_start = sentences[59], sentences[59].start + len("The charge ")
    sentences[59] = dataclasses.replace(first, omitted=(Span(header_start, header_start + 8),))
    open_page(dataclasses.replace(document, sentences=tuple(sentences)))
    browser.scroll_to(get_selector(first))
    words = f"{first.text.replace('is under ', '')} {sentences[60].text}\n\n{sentences[61].text}"
    select_sentences(browser, first, sentences[61])
    browser.press_shortcut("c")
    assert browser.read_clipboard() == words
    select_sentences(browser, first, sentences[61])
    browser.click("[data-action=cite]")
    assert browser.read_clipboard() == (
        f"“{words}”\n{REFERENCE}, paras 20–21, PDF pp. 15–16 (dissenting opinion by B. Sen)"
    )
    browser.click(".quotations a")
    browser.click("[data-action=cite]")
    assert browser.read_clipboard() == (
        f"“{sentences[8].text}”\n{REFERENCE}, para 3, PDF p. 3 "
        "(majority opinion by A. Rao; quoted by the court)"
    )
    browser.click("[data-action=reasoning]")
    select_sentences(browser, sentences[27], sentences[43])
    browser.press_shortcut("c")
    assert browser.read_clipboard() == f"{sentences[27].text}\n\n[…]\n\n{sentences[43].text}"


@desktop_only
def test_each_printed_sheet_names_case_and_marks_hidden_text(browser, open_page):
    open_page(DOCUMENT, make_long_document(2, "Bina Sen"))
    browser.click("[data-action=reasoning]")
    _, *sheets = browser.print_sheets()
    case_names = [
        re.search(r"(\w+) \w+ v. State of Haryana, 2024 INSC", sheet)[1] for sheet in sheets
    ]
    assert case_names.count("Harbhajan") > 2
    assert case_names[-1] == "Bina"
    text = " ".join(sheets)
    assert "15 sentences hidden" in text
    assert "40. The appeal is allowed." in text


@desktop_only
def test_markup_in_judgment_is_escaped(browser, open_page):
    open_page(
        make_injection_document(), dataclasses.replace(make_injection_document(), record=None)
    )
    assert browser.evaluate("window.broken") is None
    assert browser.evaluate("document.querySelectorAll('script, img, .words b').length") == 1
    assert SCRIPT_INJECTION in browser.get_texts(".block.RPC")[0]
    assert browser.evaluate("performance.getEntriesByType('resource')") == []


@pytest.mark.parametrize("path", ["/home/me/cases/order.pdf", r"C:\Users\me\cases\order.pdf"])
def test_heading_without_parties_has_no_directory(path):
    document = dataclasses.replace(replace_record(DOCUMENT, case=Case()), id=path)
    page = export_to_string([document], "html")
    assert "<h1>order.pdf</h1>" in page
    assert "cases" not in page


def test_cause_title_keeps_its_lines_but_wrapped_prose_does_not():
    prose = "Heard at some length the learned counsel for the"
    page = export_to_string([parse_markup(f"NONE {prose}\npetitioner.\nA\nversus")], "html")
    assert f"{prose} petitioner.\nA\nversus" in page


def test_no_break_spaces_become_spaces():
    page = export_to_string([parse_markup("RPC The\xa0appeal\xa0is\u202fallowed.")], "html")
    assert "The appeal is allowed." in page
    assert not re.search("[\xa0\u202f]", page)
