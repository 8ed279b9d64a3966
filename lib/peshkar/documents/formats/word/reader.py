"""Extract the text of a DOCX file, with tracked changes accepted and without hidden runs."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml

from peshkar.documents.extracted import ExtractedText
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.formats.word.elements import W, get_property_value
from peshkar.documents.formats.word.numbering import ParagraphNumbering
from peshkar.documents.formats.word.styles import (
    FALSE_VALUES,
    RunProperties,
    RunStyles,
    is_hidden,
    is_raised,
)
from peshkar.documents.limits import (
    MAX_DOCX_BYTES,
    MAX_EMBEDDED_DOCX_DEPTH,
    MAX_XML_DEPTH,
    MIB,
    make_nesting_error,
)
from peshkar.text.footnotes import TO_SUPERSCRIPT
from peshkar.text.whitespace import normalise_whitespace
lazy from peshkar.documents.formats.word.embedded import read_embedded_text

# A text box is stored twice, the second time in a Fallback element for old versions of Word.
HIDDEN_TAGS = {
    W + "del",
    W + "moveFrom",
    W + "pPr",
    W + "rPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
TEXT_TAGS = {W + "t", "{http://schemas.openxmlformats.org/officeDocument/2006/math}t"}
CHARACTER_TAGS = {
    W + "tab": " ",
    W + "ptab": " ",
    W + "br": "\n",
    W + "cr": "\n",
    W + "noBreakHyphen": "-",
}
RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
NOTE_REFERENCE_TAGS = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}


def read_docx(content: bytes, depth: int = 0) -> ExtractedText:
    """`depth` is the number of DOCX files that embed `content`."""
    if depth > MAX_EMBEDDED_DOCX_DEPTH:
        raise make_nesting_error("embedded DOCX files", MAX_EMBEDDED_DOCX_DEPTH)
    try:
        _check_package(content)
        return DocxTextExtractor(docx.Document(io.BytesIO(content)), depth).extract_text()
    except UnreadableError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        OpcError,
        KeyError,
        ValueError,
        SyntaxError,
        EOFError,
    ) as error:
        if "Excessive depth" in str(error):
            raise make_nesting_error("XML in the DOCX", MAX_XML_DEPTH) from None
        raise UnreadableError(
            ErrorCode.CORRUPT, f"the DOCX is corrupt: parsing it raised {type(error).__name__}"
        ) from None


def _check_package(content: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if not any(member.filename.startswith("word/") for member in members):
        raise UnreadableError(
            ErrorCode.UNKNOWN_FORMAT,
            "unknown format: the zip file is not a DOCX, because it has no member under word/",
        )
    if (byte_count := sum(member.file_size for member in members)) > MAX_DOCX_BYTES:
        raise UnreadableError(
            ErrorCode.TOO_LARGE,
            f"the DOCX decompresses to {byte_count:,} bytes, "
            f"which exceeds the limit of {MAX_DOCX_BYTES // MIB} MiB",
        )


class DocxTextExtractor:
    """Emits each paragraph with its automatic number, followed by its text boxes and notes."""

    def __init__(self, document: Any, depth: int) -> None:
        self._depth = depth
        self._related_parts = document.part.related_parts
        self._body = document.element.body
        self._parts = [
            (relationship.reltype.rpartition("/")[2], relationship.target_part)
            for relationship in document.part.rels.values()
            if not relationship.is_external
        ]
        style_roots = self._parse_parts("styles")
        self._numbering = ParagraphNumbering(self._parse_parts("numbering"), style_roots)
        self._styles = RunStyles(style_roots)
        self._paragraph_properties: RunProperties = {}
        self._continues_paragraph = False
        self._pending_boxes: list[Any] = []
        self._unreferenced_notes = {
            (note_type, note.get(W + "id")): note
            for note_type in NOTE_REFERENCE_TAGS.values()
            for root in self._parse_parts(f"{note_type}s")
            for note in root
        }
        self._pending_notes: list[tuple[str, Any]] = []
        self._note_count = 0

    def extract_text(self) -> ExtractedText:
        text = self._read_text(self._body) + "".join(self._read_pending_elements())
        roots = [*self._parse_parts("header"), *self._parse_parts("footer")]
        return ExtractedText(text, header_footer_text="".join(map(self._read_text, roots)))

    def _parse_parts(self, part_type: str) -> list[Any]:
        return [parse_xml(part.blob) for name, part in self._parts if name == part_type]

    def _read_text(self, element: Any) -> str:
        return "".join(self._read_children(element))

    def _read_children(self, element: Any) -> Iterator[str]:
        for child in element:
            tag = child.tag
            if tag in TEXT_TAGS:
                yield child.text or ""
            elif tag == W + "r":
                yield self._read_run(child)
            elif tag in HIDDEN_TAGS:
                continue
            elif tag == W + "p":
                yield from self._read_paragraph(child)
            elif tag in CHARACTER_TAGS:
                yield CHARACTER_TAGS[tag]
            elif tag in NOTE_REFERENCE_TAGS:
                yield self._enqueue_note(NOTE_REFERENCE_TAGS[tag], child.get(W + "id"))
            elif tag == W + "txbxContent":
                self._pending_boxes.append(child)
            elif tag == W + "altChunk":
                yield self._read_embedded_file(child) + "\n"
            elif tag == W + "ddList":
                yield _get_selected_entry(child)
            elif tag != W + "tr" or child.find(f"{W}trPr/{W}del") is None:
                yield from self._read_children(child)

    def _read_paragraph(self, paragraph: Any) -> Iterator[str]:
        """A paragraph whose mark is deleted or hidden is joined to the next one."""
        style_id = get_property_value(paragraph, "pPr", "pStyle")
        self._paragraph_properties = self._styles.get_style_properties(style_id)
        text = self._read_text(paragraph)
        has_mark = _has_visible_mark(paragraph, self._paragraph_properties)
        if not (has_mark or text.strip()):
            return
        number = "" if self._continues_paragraph else self._numbering.format_next_number(paragraph)
        self._continues_paragraph = not has_mark
        yield f"{number} {text}" if number and text.strip() else text
        if has_mark:
            yield "\n"
            yield from self._read_pending_elements()

    def _read_pending_elements(self) -> Iterator[str]:
        """Read the notes and text boxes of the last paragraph, which would split its sentences."""
        notes, self._pending_notes = self._pending_notes, []
        boxes, self._pending_boxes = self._pending_boxes, []
        for marker, note in notes:
            yield f"\n{marker} {normalise_whitespace(self._read_text(note))}\n\n"
        for box in boxes:
            yield f"\n{self._read_text(box)}\n"

    def _read_run(self, run: Any) -> str:
        properties = self._styles.get_run_properties(run, self._paragraph_properties)
        if properties and is_hidden(run, properties):
            return ""
        text = self._read_text(run)
        is_marker = text.strip().isdigit() and is_raised(properties)
        return text.translate(TO_SUPERSCRIPT) if is_marker else text

    def _read_embedded_file(self, alt_chunk: Any) -> str:
        part = self._related_parts[alt_chunk.get(RELATIONSHIP_ID)]
        if zipfile.is_zipfile(io.BytesIO(part.blob)):
            return read_docx(part.blob, self._depth + 1).text
        return read_embedded_text(part.blob, part.content_type)

    def _enqueue_note(self, note_type: str, note_id: str | None) -> str:
        """Queue a note to follow the current paragraph. Return its marker, or "" if unknown."""
        if (note := self._unreferenced_notes.pop((note_type, note_id), None)) is None:
            return ""
        self._note_count += 1
        marker = str(self._note_count).translate(TO_SUPERSCRIPT)
        self._pending_notes.append((marker, note))
        return marker


def _has_visible_mark(paragraph: Any, style_properties: RunProperties) -> bool:
    mark = paragraph.find(f"{W}pPr/{W}rPr")
    children = () if mark is None else mark.iterchildren(W + "del", W + "moveFrom", W + "vanish")
    values = [child.get(W + "val", "true") for child in children]
    return all(value in FALSE_VALUES for value in values or [style_properties.get("vanish", "0")])


def _get_selected_entry(drop_down: Any) -> str:
    """Return the value of a drop-down form field, which is not stored as a run."""
    entries = [entry.get(W + "val", "") for entry in drop_down.iterchildren(W + "listEntry")]
    index = get_property_value(drop_down, "result") or get_property_value(drop_down, "default")
    return "".join(entries[int(index or 0) :][:1])
