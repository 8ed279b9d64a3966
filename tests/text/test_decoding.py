import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from peshkar.errors import InvalidInputError
from peshkar.record import load_statutes
from peshkar.text.decoding import decode_text


@given(st.text().filter(lambda text: not text.startswith("\ufeff") and "\0" not in text))
@example("The balance is ₹500 − €5 → № 3")
@example('<?xml encoding="iso-8859-5"?>é')
def test_valid_utf8_is_decoded_unchanged(text):
    assert decode_text(text.encode()) == decode_text(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_supported_encoding_is_decoded_unchanged(encoding):
    text = "Workmen’s “café” – €5\r\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [("₹500 ".encode() + b"\x93", "mixes UTF-8"), (b"\xfe\x01\0\0\0\x81" * 9, "unknown format")],
)
def test_undecodable_content_raises_with_cause(content, expected_message):
    with pytest.raises(InvalidInputError, match=expected_message):
        decode_text(content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_statute_table_keeps_apostrophe_in_every_encoding(tmp_path, encoding):
    path = tmp_path / "statutes.csv"
    path.write_text("fullforms,shortforms\nWorkmen’s Compensation Act,WCA\n", encoding)
    assert load_statutes(path)["wca"] == ("Workmen’s Compensation Act",)


def test_statute_table_without_full_names_raises_with_cause(tmp_path):
    path = tmp_path / "statutes.csv"
    path.write_text("shortforms\nGCA;G.C. Act\n")
    with pytest.raises(InvalidInputError, match="needs both fullforms and shortforms"):
        load_statutes(path)
