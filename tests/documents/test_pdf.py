import pytest

from peshkar.documents import ErrorCode, UnreadableError, preprocess_document
from tests.documents.builders import (
    draw_text,
    make_pdf,
    make_scanned_image,
    needs_tesseract,
    read_text,
    wrap_into_pages,
)

LINES = [
    "1. The petitioner holds a licence to run a fair price shop, and the",
    "Collector cancelled it without notice to him under Section 13(2) of",
    "the Act. He appealed to the Commissioner, who upheld the order and",
    "gave no reasons for that view, as the record of the case shows.",
]
BODY = " ".join(LINES)
STAMP_LINES = [
    f"Copy {row} was issued by the registry on the application of a party" for row in range(9)
]
EXTRA = "It is allowed."


@pytest.mark.parametrize(
    "operators",
    [
        draw_text(60, 600, EXTRA, "1 g"),
        draw_text(60, 600, EXTRA, "0 0 0 0 k"),
        b"0.97 g 50 590 200 30 re f " + draw_text(60, 600, EXTRA, "1 g"),
        draw_text(60, 600, EXTRA, "3 Tr"),
        draw_text(60, -40, EXTRA),
        draw_text(700, 600, EXTRA),
        draw_text(60, 600, EXTRA) + b" 1 g 55 594 100 20 re f",
        draw_text(60, 600, EXTRA) + b" 0 g 55 594 100 20 re f",
        draw_text(60, 600, EXTRA) + b" 60 603.5 m 126 603.5 l S",
        draw_text(0, 0, "NOT A COPY", "3 3 -3 3 150 500 cm"),
        draw_text(0, 0, "CERTIFIED", "0.8 g 5 0 0 5 100 400 cm"),
        draw_text(0, 0, "Printed from the portal", "0 1 -1 0 20 300 cm"),
    ],
    ids=[
        *("white", "white CMYK", "white on pale", "invisible", "below page", "beside page"),
        *("whited out", "redacted", "struck", "diagonal", "pale watermark", "vertical stamp"),
    ],
)
def test_unseen_text_and_watermarks_are_not_read(operators):
    assert read_text(make_pdf([[*LINES, operators]])) == BODY


@pytest.mark.parametrize(
    "operators",
    [
        b"0 g 50 590 200 30 re f " + draw_text(60, 600, EXTRA, "1 g"),
        b"1 1 0 rg 55 594 100 20 re f " + draw_text(60, 600, EXTRA, "0 g"),
        draw_text(60, 600, EXTRA, "0.6 g"),
        draw_text(60, 600, EXTRA) + b" 60 598.5 m 126 598.5 l S",
        draw_text(60, 600, EXTRA) + b" 20 603.5 m 500 603.5 l S",
    ],
    ids=["white on black", "highlighted", "grey", "underlined", "crossed by a rule"],
)
def test_visible_text_is_read(operators):
    assert read_text(make_pdf([[*LINES, operators]])) == f"{BODY} {EXTRA}"


def test_struck_word_inside_line_is_not_read():
    line = draw_text(60, 600, "It is allowed dismissed.") + b" 82 603 40 0.6 re f"
    assert read_text(make_pdf([[*LINES, line]])) == f"{BODY} It is dismissed."


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (b"/FreeText/Rect[90 596 150 612]/Contents(not)", "It is not allowed."),
        (b"/FreeText/Rect[90 596 150 612]/Contents(not)/F 2", "It is allowed."),
        (b"/Text/Rect[90 596 150 612]/Contents(a comment)", "It is allowed."),
        (b"/StrikeOut/Rect[158 596 210 612]/QuadPoints[158 612 210 612 158 596 210 596]", "It is"),
    ],
)
def test_annotation_changes_text_only_if_displayed(annotation, expected):
    lines = [*LINES, draw_text(60, 600, "It is"), draw_text(160, 600, "allowed.")]
    entries = b"/Annots[<</Type/Annot/Subtype%s>>]" % annotation
    assert read_text(make_pdf([lines], page_entries=entries)) == f"{BODY} {expected}"


@pytest.mark.parametrize("right_offset", [0, 9], ids=["aligned", "staggered"])
@pytest.mark.parametrize("is_interleaved", [True, False])
def test_two_columns_are_read_left_then_right(right_offset, is_interleaved):
    words = (BODY + " " + BODY[3:]).split()
    rows = [" ".join(words[start : start + 7]) for start in range(0, len(words), 7)]
    half = len(rows) // 2
    left = [draw_text(50, 700 - 18 * index, row) for index, row in enumerate(rows[:half])]
    right = [
        draw_text(315, 700 - 18 * index - right_offset, row)
        for index, row in enumerate(rows[half:])
    ]
    interleaved = [line for pair in zip(left, right, strict=False) for line in pair] + right[half:]
    assert read_text(make_pdf([interleaved if is_interleaved else left + right])) == " ".join(words)


def test_table_rows_are_not_read_as_columns():
    rows = [
        (f"Compensation under head {head} of the claim", f"Rs. {head}0,000") for head in range(2, 8)
    ]
    cells = [
        draw_text(x, 700 - 18 * index, cell)
        for index, row in enumerate(rows)
        for x, cell in zip((60, 400), row, strict=True)
    ]
    assert read_text(make_pdf([cells])) == " ".join(map(" ".join, rows))


@pytest.mark.parametrize("x", [5, 500])
def test_text_box_beside_sentence_follows_it(x):
    lines = [draw_text(100, 700 - 18 * index, line) for index, line in enumerate(LINES)]
    lines.insert(2, draw_text(x, 682, "True copy"))
    assert read_text(make_pdf([lines])) == f"{BODY} True copy"


def test_scan_with_long_stamp_needs_ocr(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    stamp = [draw_text(60, 200 - 14 * row, line) for row, line in enumerate(STAMP_LINES)]
    with pytest.raises(UnreadableError, match="scan on page 2") as exc_info:
        preprocess_document(make_pdf([LINES, stamp], {1: make_scanned_image(LINES)}))
    assert exc_info.value.cause is ErrorCode.NEEDS_OCR


@needs_tesseract
def test_scan_with_long_stamp_is_recognised():
    stamp = [draw_text(60, 200 - 14 * row, line) for row, line in enumerate(STAMP_LINES)]
    assert LINES[0] in read_text(make_pdf([stamp], {0: make_scanned_image(LINES)}))


def test_invisible_ocr_layer_of_scan_is_read_without_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    layer = [draw_text(60, 790 - 20 * row, line, "3 Tr") for row, line in enumerate(LINES)]
    assert read_text(make_pdf([layer], {0: make_scanned_image(LINES)})) == BODY


def test_page_with_blank_background_image_is_not_a_scan(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    content = make_pdf(wrap_into_pages()[1:2], {0: make_scanned_image([])})
    assert preprocess_document(content).ocr_pages == ()
