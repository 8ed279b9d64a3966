"""The lines of a streamed response: `start`, each `sentence`, each `output`, and `end`."""

from typing import Literal, TypedDict

from peshkar.annotations import Record, Sentence
from peshkar.export.encoding import encode_json
from peshkar.export.json_lines import (
    EntityObject,
    SentenceObject,
    serialise_entity,
    serialise_sentence,
)
from peshkar.export.sentence_text import get_visible_text
from peshkar.web.problems import Problem


class StartEvent(TypedDict):
    """The file has been parsed. Offsets refer to `text`, which has `characters` code points."""

    event: Literal["start"]
    id: str
    characters: int
    text: str


class SentenceEvent(SentenceObject):
    """A final sentence. `text` excludes the spans in `omitted`."""

    event: Literal["sentence"]
    text: str
    entities: list[EntityObject]


class OutputEvent(TypedDict):
    """The whole document in one of the requested formats."""

    event: Literal["output"]
    format: str
    content: str


class EndEvent(TypedDict):
    """The last line of a complete stream."""

    event: Literal["end"]
    model: str
    model_version: str
    record: Record | None


class ErrorEvent(Problem):
    """The last line of a stream that failed after its first line."""

    event: Literal["error"]


type Event = StartEvent | SentenceEvent | OutputEvent | EndEvent | ErrorEvent


def build_sentence_event(sentence: Sentence) -> SentenceEvent:
    return {
        "event": "sentence",
        **serialise_sentence(sentence),
        "text": get_visible_text(sentence),
        "entities": [serialise_entity(entity) for entity in sentence.entities],
    }


def encode_event(event: Event) -> bytes:
    return (encode_json(event) + "\n").encode()
