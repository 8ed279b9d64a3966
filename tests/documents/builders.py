"""Builders of synthetic PDF and DOCX files."""

import io
import os
import re
import shutil
import textwrap
import zlib

import docx
import pypdfium2
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from peshkar.documents import preprocess_document
from peshkar.text.whitespace import normalise_whitespace
from tests.support.corpora import EXAMPLE

JUDGMENT = EXAMPLE.read_text("utf-8")
RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
HINDI = "अभियुक्त ने कहा कि वह घटना के समय गाँव में नहीं था और उसे झूठा फँसाया गया है। "

needs_tesseract = pytest.mark.skipif(
    not shutil.which("tesseract"), reason="Tesseract is not on PATH"
)


def wrap_into_pages(text=JUDGMENT, lines_per_page=14):
    """Wrap `text` at 72 columns and split it into pages, each a list of lines."""
    rows = [
        row for line in text.split("\n") for row in textwrap.wrap(normalise_whitespace(line), 72)
    ]
    return [rows[start : start + lines_per_page] for start in range(0, len(rows), lines_per_page)]


def _encode_line(line):
    """Return the PDF text operators for `line`, in which ^{3} is a superscript 3."""
    parts = re.split(r"\^\{(\w+)\}", re.sub(r"([()\\])", r"\\\1", line))
    sizes = ("/F 12 Tf 0 Ts", "/F 7 Tf 5 Ts")
    return " ".join(f"{sizes[index % 2]} ({part}) Tj" for index, part in enumerate(parts) if part)


def _make_stream(entries, data):
    return b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(data), data)


def make_scanned_image(lines):
    """Return a PDF image object that shows a page with `lines`."""
    bitmap = pypdfium2.PdfDocument(make_pdf([lines]))[0].render(scale=2.5, grayscale=True)
    entries = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8"
    entries = entries % (bitmap.stride, bitmap.height) + b"/Filter/FlateDecode"
    return _make_stream(entries, zlib.compress(bytes(bitmap.buffer)))


def draw_text(x, y, line, operators=""):
    """Return a line for `make_pdf` that is drawn at (`x`, `y`) after the PDF `operators`."""
    return f"q {operators} BT {x} {y} Td {_encode_line(line)} ET Q".encode("cp1252")


def make_pdf(pages, images=None, trailer=b"", page_entries=b""):
    """`pages` are lists of lines, in which bytes are PDF operators.

    `images` maps a page's index to a full-page image object.
    """
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects, page_references = [b"<</Type/Catalog/Pages 2 0 R>>", b"", font], []
    for index, lines in enumerate(pages):
        rows = (
            line if isinstance(line, bytes) else draw_text(60, 790 - 20 * row, line)
            for row, line in enumerate(lines)
        )
        content, resources = b"\n".join(rows), b"/Font<</F 3 0 R>>"
        if image := (images or {}).get(index):
            objects.append(image)
            content = b"q 595 0 0 842 0 0 cm /I Do Q\n" + content
            resources += b"/XObject<</I %d 0 R>>" % len(objects)
        objects.append(_make_stream(b"", content))
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<<%s>>/Contents %d 0 R"
        objects.append(page % (resources, len(objects)) + page_entries + b">>")
        page_references.append(b"%d 0 R" % len(objects))
    objects[1] = b"<</Type/Pages/Kids[%s]/Count %d>>" % (
        b" ".join(page_references),
        len(page_references),
    )
    data, xref_table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        xref_table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer_template = b"trailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n"
    return data + xref_table + trailer_template % (len(objects) + 1, trailer, len(data))


def make_encrypted_pdf():
    key = b"<" + b"ab" * 32 + b">"
    encryption = b"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O%s/U%s>>" % (key, key)
    return make_pdf(wrap_into_pages(), trailer=encryption)


def serialise_docx(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def make_docx(body_xml, parts=()):
    """`parts` are (name, content type, content), related to the body as rId100, rId101..."""
    document = docx.Document()
    for index, (name, content_type, content) in enumerate(parts):
        part = Part(PackURI(f"/word/{name}"), content_type, content, document.part.package)
        relationship_type = f"{RELATIONSHIP_NAMESPACE}/{name.partition('.')[0]}"
        document.part.rels.add_relationship(relationship_type, part, f"rId{100 + index}")
    document.styles.add_style("Note", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.element.body[:0] = parse_xml(f"<w:body {nsdecls('w', 'r')}>{body_xml}</w:body>")
    return serialise_docx(document)


def make_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def read_text(content, file_name=""):
    return normalise_whitespace(preprocess_document(content, file_name).clean_text)


def install_fake_tesseract(directory, script):
    """Write `script` to `directory` as `tesseract`, and return a PATH that finds it first."""
    program = directory / "tesseract"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return f"{directory}{os.pathsep}{os.environ['PATH']}"
