from peshkar.text.spans import (
    complement_spans,
    concatenate_spans,
    mask_spans,
    merge_spans,
    trim_span,
)


def test_offset_map_of_reordered_spans_maps_back_to_source():
    output, offset_map = concatenate_spans("one two three", [(8, 13), " ", (0, 3)])
    assert output == "three one"
    assert (offset_map.map_start(0), offset_map.map_end(5)) == (8, 13)
    assert (offset_map.map_start(6), offset_map.map_end(9)) == (0, 3)


def test_complement_of_spans_at_both_ends_includes_empty_ranges():
    assert list(complement_spans([(0, 2), (5, 9)], 0, 9)) == [(0, 0), (2, 5), (9, 9)]


def test_spans_separated_only_by_whitespace_are_merged():
    assert merge_spans([(8, 9), (4, 5), (0, 2), (0, 1)], "ab \nc d e") == [(0, 5), (8, 9)]


def test_masking_preserves_length_and_line_feeds():
    assert mask_spans("ab\ncd", [(1, 4)]) == "a \n d"


def test_trimming_whitespace_only_span_returns_empty_span():
    assert trim_span("a   b", 1, 4) == (4, 4)
