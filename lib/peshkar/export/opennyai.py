"""The `opennyai` format: that library's JSON schema, with offsets into the original text."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, TextIO

from peshkar.annotations import Document, Entity, Label, Record, Role
from peshkar.annotations.record import Capacity, Heading, Mention
from peshkar.export.encoding import write_json_list

_SUMMARY_KEYS = {
    Heading.FACTS: "facts",
    Heading.ISSUES: "issue",
    Heading.ARGUMENTS: "arguments",
    Heading.REASONING: "ANALYSIS",
    Heading.RULING: "decision",
}
_RELABELLED_LABELS = (Label.OTHER_PERSON, Label.ORG)
_CAUSE_TITLE_CAPACITIES = (
    Capacity.PETITIONER,
    Capacity.RESPONDENT,
    Capacity.JUDGE,
    Capacity.LAWYER,
)


def write_documents(documents: Iterable[Document], output: TextIO) -> None:
    write_json_list(map(_serialise_document, documents), output)


def _serialise_document(document: Document) -> dict[str, Any]:
    preamble = takewhile(lambda sentence: sentence.role is Role.PREAMBLE, document.sentences)
    preamble_end = max((sentence.end for sentence in preamble), default=0)
    normaliser = _EntityNormaliser(document.record or Record())
    result: dict[str, Any] = {
        "id": document.id,
        "data": {"text": document.text, "preamble_end_char_offset": preamble_end},
        "annotations": [
            {
                "id": f"{document.id}_{index}",
                "start": sentence.start,
                "end": sentence.end,
                "text": sentence.text,
                "labels": [sentence.role] if sentence.role else [],
                "entities": [
                    {
                        "id": f"{document.id}_{index}_{entity_index}",
                        **normaliser.serialise_entity(entity),
                    }
                    for entity_index, entity in enumerate(sentence.entities)
                ],
            }
            for index, sentence in enumerate(document.sentences)
        ],
    }
    if document.record and document.record.brief:
        result["summary"] = {"PREAMBLE": document.text[:preamble_end]} | {
            key: "\n".join(
                excerpt.text for excerpt in document.record.brief if excerpt.heading is heading
            )
            for heading, key in _SUMMARY_KEYS.items()
        }
    return result


class _EntityNormaliser:
    """Looks up the normalised name and the capacity of an entity in the record."""

    def __init__(self, record: Record) -> None:
        provisions = (
            (
                " &&& ".join(filter(None, (provision.provision, provision.statute))),
                provision.mentions,
            )
            for provision in record.provisions
        )
        precedents = (
            (
                ", ".join(filter(None, (precedent.name, *precedent.citations[:1]))),
                precedent.mentions,
            )
            for precedent in record.precedents
        )
        self._mentions_by_label = {
            Label.PROVISION: _sort_mentions_by_end(provisions),
            Label.PRECEDENT: _sort_mentions_by_end(precedents),
            Label.STATUTE: _sort_mentions_by_end(
                (statute.name, statute.mentions) for statute in record.statutes
            ),
        }
        self._people_by_offset = {
            mention.start: person for person in record.people for mention in person.mentions
        }

    def serialise_entity(self, entity: Entity) -> dict[str, Any]:
        label, name = entity.label, self._find_overlapping_name(entity)
        if person := self._people_by_offset.get(entity.start):
            name = person.name
            if label in _RELABELLED_LABELS and person.capacity in _CAUSE_TITLE_CAPACITIES:
                label = Label(person.capacity.name)
        return {
            "start": entity.start,
            "end": entity.end,
            "text": entity.text,
            "labels": [label],
            "normalized_name": name or entity.text,
        }

    def _find_overlapping_name(self, entity: Entity) -> str | None:
        mentions = self._mentions_by_label.get(entity.label, [])
        index = bisect_right(mentions, entity.start, key=lambda mention: mention[0])
        return (
            mentions[index][2]
            if index < len(mentions) and mentions[index][1] < entity.end
            else None
        )


def _sort_mentions_by_end(
    named_mentions: Iterable[tuple[str, tuple[Mention, ...]]],
) -> list[tuple[int, int, str]]:
    return sorted(
        (mention.end, mention.start, name)
        for name, mentions in named_mentions
        for mention in mentions
    )
