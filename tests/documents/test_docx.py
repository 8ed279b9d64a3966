import pytest

from peshkar.documents import ErrorCode, UnreadableError
from tests.documents.builders import make_docx, make_run, read_text

DISMISSED = f"<w:p>{make_run('It is dismissed.')}</w:p>"
DOCX_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


@pytest.mark.parametrize(
    ("properties", "is_displayed"),
    [
        ("<w:dstrike/>", False),
        ('<w:rStyle w:val="Note"/>', False),
        ('<w:color w:val="FFFFFF"/>', False),
        ('<w:strike w:val="0"/>', True),
        ('<w:rStyle w:val="Note"/><w:vanish w:val="false"/>', True),
        ('<w:color w:val="FFFFFF"/><w:highlight w:val="black"/>', True),
    ],
)
def test_run_is_read_only_if_displayed(properties, is_displayed):
    body = f"<w:p>{make_run('It is ')}{make_run('not ', properties)}{make_run('so.')}</w:p>"
    assert read_text(make_docx(body)) == ("It is not so." if is_displayed else "It is so.")


def test_deleted_row_is_not_read():
    row = f"<w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{make_run('Allowed.')}</w:p></w:tc></w:tr>"
    assert read_text(make_docx(f"<w:tbl>{row}</w:tbl>{DISMISSED}")) == "It is dismissed."


def test_selected_entry_of_drop_down_field_is_read():
    entries = '<w:result w:val="1"/><w:listEntry w:val="allowed"/><w:listEntry w:val="dismissed"/>'
    field = f"<w:r><w:fldChar><w:ffData><w:ddList>{entries}</w:ddList></w:ffData></w:fldChar></w:r>"
    assert read_text(make_docx(f"<w:p>{make_run('It is ')}{field}</w:p>")) == "It is dismissed"


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("text/plain", b"It is dismissed."),
        (DOCX_TYPE, make_docx(DISMISSED)),
        (
            "message/rfc822",
            b'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\n'
            b"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
            b"<p class=3Dx>It is dis=\nmissed.</p>\n--b--\n",
        ),
    ],
    ids=["text", "docx", "mhtml"],
)
def test_embedded_body_is_read(content_type, content):
    parts = [("aFChunk.dat", content_type, content)]
    assert read_text(make_docx('<w:altChunk r:id="rId100"/>', parts)) == "It is dismissed."


def test_embedded_rtf_raises_unknown_format():
    parts = [("aFChunk.rtf", "application/rtf", b"{\\rtf1 It is dismissed.}")]
    with pytest.raises(UnreadableError, match="RTF") as exc_info:
        read_text(make_docx(DISMISSED + '<w:altChunk r:id="rId100"/>', parts))
    assert exc_info.value.cause is ErrorCode.UNKNOWN_FORMAT
