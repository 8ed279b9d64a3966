import asyncio
import io

import pytest

from peshkar.client import AsyncClient
from peshkar.documents import (
    UnreadableError,
    annotate_file,
    annotate_file_async,
    annotate_file_stream,
    read_file,
)
from peshkar.errors import InvalidInputError
from tests.documents.builders import make_pdf
from tests.documents.test_boilerplate import PAGES_WITH_FOOTNOTES
from tests.support.compare import assert_identical

PDF = make_pdf(PAGES_WITH_FOOTNOTES)
TEXT = "\r\n".join(map("\r\n".join, PAGES_WITH_FOOTNOTES)).replace("^{", "").replace("}", "")


def test_path_bytes_and_binary_file_give_the_same_result(annotator, tmp_path):
    path = tmp_path / "a.pdf"
    path.write_bytes(PDF)
    expected = annotate_file(annotator, path)
    with path.open("rb") as file:
        assert annotate_file(annotator, file) == expected
    for source in (PDF, bytearray(PDF), io.BytesIO(PDF)):
        assert annotate_file(annotator, source, name=str(path)) == expected
    assert (expected.id, annotate_file(annotator, PDF).id) == (str(path), "")


def test_text_mode_file_raises_invalid_input():
    with pytest.raises(InvalidInputError, match="opened with 'rb', got StringIO"):
        read_file(io.StringIO("The appeal is allowed."))


def test_error_message_starts_with_name():
    with pytest.raises(UnreadableError, match=r"^upload\.pdf: the file is empty"):
        read_file(b"", name="upload.pdf")


@pytest.mark.parametrize("content", [PDF, TEXT.encode()], ids=["pdf", "text"])
def test_stream_yields_the_sentences_and_record_of_annotate_file(annotator, content):
    expected = annotate_file(annotator, content)
    with annotate_file_stream(annotator, content) as stream:
        assert (stream.text, stream.record) == (expected.text, None)
        assert tuple(stream) == expected.sentences
    assert (stream.record, stream.model_version) == (expected.record, expected.model_version)
    assert (expected.sentences[-1].page, expected.sentences[-1].paragraph) == (2, "1")


def test_async_form_gives_the_result_of_annotate_file(annotator, service):
    async def annotate_pdf():
        async with AsyncClient(service.address) as client:
            return await annotate_file_async(client, PDF)

    assert_identical(asyncio.run(annotate_pdf()), annotate_file(annotator, PDF))
