"""Build documents with explicit roles and entities, to test rules without a model."""

import re

from peshkar.annotations import Document, Entity, Label, Role, Sentence
from peshkar.record import build_record

_ENTITY_PATTERN = re.compile(r"\{(\w+):([^}]*)\}")


def parse_markup(*lines, **options):
    """Return a document from lines such as "FAC The witness {WITNESS:Gopal Dass} spoke"."""
    text, sentences = "", []
    for line in lines:
        role, _, content = line.partition(" ")
        start, entities = len(text), []
        while match := _ENTITY_PATTERN.search(content):
            offset = start + match.start()
            entities.append(Entity(offset, offset + len(match[2]), Label(match[1]), match[2], 0.9))
            content = content[: match.start()] + match[2] + content[match.end() :]
        text += content + "\n"
        sentences.append(
            Sentence(start, start + len(content), content, Role(role), 0.9, None, tuple(entities))
        )
    record = build_record(text, sentences, **options)
    return Document(text, tuple(sentences), "marked", "1", record, id="marked.txt")
