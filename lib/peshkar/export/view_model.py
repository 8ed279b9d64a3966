"""The data of the HTML template for one judgment: its title, record, role map and text."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from peshkar.annotations import Document, Label, Record, Role, Sentence
from peshkar.annotations.record import Provision
from peshkar.export.citation import format_reference, get_case_name, get_citation, get_file_name
from peshkar.export.text_layout import RoleBlock, generate_blocks
from peshkar.record.tables import build_evidence_rows

# Segments of the role map are merged if they are closer than this, in percent of the text.
_MIN_SEGMENT_GAP_PERCENT = 0.6


@dataclass(slots=True)
class RoleTrack:
    """One row of the role map. A segment is (start offset, left percent, right percent)."""

    sentence_count: int = 0
    segments: list[tuple[int, float, float]] = field(default_factory=list)


class HtmlViewModel:
    """One judgment. `id_prefix` makes its element ids unique on a page with several judgments."""

    def __init__(self, document: Document, id_prefix: str) -> None:
        self.document, self.id_prefix = document, id_prefix
        self._record = record = document.record or Record()
        self.file_name = get_file_name(document.id)
        self.case_name, self.citation = get_case_name(record.case), get_citation(record.case)
        self.title = self.case_name or self.citation or self.file_name or "Judgment"
        self.reference = format_reference(record.case, self.title)
        self.statutes = {statute.name: statute for statute in record.statutes}
        self.is_pdf = self.file_name.lower().endswith(".pdf")
        self.page_prefix = "PDF p." if self.is_pdf else "p."
        self.has_pages = any(sentence.page for sentence in document.sentences)

    def format_location(self, page: int | None, paragraph: str | None) -> str:
        """Return, for example, "¶ 12 · PDF p. 4"."""
        parts = paragraph and f"¶ {paragraph}", page and f"{self.page_prefix} {page}"
        return " · ".join(part for part in parts if isinstance(part, str))

    def group_provisions(self) -> dict[str | None, list[Provision]]:
        """Group by statute name, most cited first. Provisions without a statute come last."""
        groups: dict[str | None, list[Provision]] = defaultdict(list)
        for statute in sorted(self._record.statutes, key=lambda statute: -len(statute.mentions)):
            groups[statute.name] = []
        for provision in sorted(self._record.provisions, key=lambda item: item.statute is None):
            groups[provision.statute].append(provision)
        return groups

    def count_labels(self) -> dict[Label, int]:
        counts = Counter(entity.label for entity in self.document.entities)
        return {label: counts[label] for label in Label if counts[label]}

    def build_role_tracks(self) -> dict[Role, RoleTrack]:
        tracks: dict[Role, RoleTrack] = defaultdict(RoleTrack)
        scale = 100 / max(len(self.document.text), 1)
        for sentence in self.document.sentences:
            if sentence.role:
                track = tracks[sentence.role]
                track.sentence_count += 1
                start, left = sentence.start, sentence.start * scale
                if track.segments and left - track.segments[-1][2] < _MIN_SEGMENT_GAP_PERCENT:
                    start, left, _ = track.segments.pop()
                track.segments.append((start, left, sentence.end * scale))
        return {role: tracks[role] for role in Role if role in tracks}

    def generate_blocks(self) -> Iterator[RoleBlock]:
        record = self._record
        spans = [(row["start"], row["end"]) for row in build_evidence_rows(record)]
        spans += [(item.start, item.end) for item in record.case.counsel]
        spans += [(item.start, item.end) for item in record.brief]
        spans += [(item.start, item.end) for item in record.quotations]
        spans.append((record.outcome.start, record.outcome.end))
        offsets = sorted({offset for span in spans for offset in span if offset is not None})
        return generate_blocks(self.document, self.id_prefix, offsets)

    def find_sentence(self, offset: int) -> Sentence:
        """Return the sentence at `offset`, or else the next one, or else the last one."""
        sentences = self.document.sentences
        index = bisect_left(sentences, offset + 1, key=lambda sentence: sentence.end)
        return sentences[min(index, len(sentences) - 1)]
