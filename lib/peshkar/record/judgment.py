"""A judgment's text, indexed by its sentences and entities."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from peshkar.annotations import Entity, Label, Role, Sentence
from peshkar.annotations.record import Mention, Stage

_STAGE_BY_ROLE = {
    Role.FAC: Stage.FACTS,
    Role.RLC: Stage.FACTS,
    Role.ISSUE: Stage.ISSUE,
    Role.ARG_PETITIONER: Stage.ARGUMENT,
    Role.ARG_RESPONDENT: Stage.ARGUMENT,
    Role.ANALYSIS: Stage.ANALYSIS,
    Role.STA: Stage.ANALYSIS,
    Role.PRE_RELIED: Stage.ANALYSIS,
    Role.PRE_NOT_RELIED: Stage.ANALYSIS,
    Role.RATIO: Stage.RATIO,
    Role.RPC: Stage.RULING,
}
_BODY_HEADING_PATTERN = re.compile(
    r"""
    ^[ \t]{0,80}+
    (?:
        J[ ]?U[ ]?D[ ]?G[ ]?E?[ ]?M[ ]?E[ ]?N[ ]?T      # "JUDGMENT", "J U D G E M E N T"
      | O[ ]?R[ ]?D[ ]?E[ ]?R                           # "ORDER", "O R D E R"
    )
    [ \t:]{0,80}+ \r?$
    """,
    re.MULTILINE | re.VERBOSE,
)
_FIRST_PARAGRAPH_PATTERN = re.compile(
    r"""
    ^[ \t]{0,80}+ 1\.\s{1,9}                            # "1. "
    (?:\w{1,20}[ ]){3} [a-z]                            # "The appellant was a": prose, not a name
    """,
    re.MULTILINE | re.VERBOSE,
)
# " is dismissed.": two consecutive lower-case words.
_PROSE_PATTERN = re.compile(r"\s[a-z]{2,20}\s[a-z]{2,20}\W")
# "Digitally signed by"
_SIGNED_BY_PATTERN = re.compile(r"[Ss]igned by")
_MAX_HEADER_CHARACTERS = 40_000
_MAX_FOOTER_CHARACTERS = 1_500


class Judgment:
    """A text with its annotations.

    `text[:body_start]` is the header (the cause title), and `text[body_end:]` is the footer (the
    signatures).
    """

    def __init__(self, text: str, sentences: Sequence[Sentence]) -> None:
        self.text = text
        self.sentences = sentences
        self._sentence_starts = [sentence.start for sentence in sentences]
        self.entities = [entity for sentence in sentences for entity in sentence.entities]
        self._entity_starts = [entity.start for entity in self.entities]
        self._entities_by_label: dict[Label, list[Entity]] = defaultdict(list)
        for entity in self.entities:
            self._entities_by_label[entity.label].append(entity)
        self.body_start = min(self._find_body_start(), _MAX_HEADER_CHARACTERS)
        self.body_end = max(
            self._find_body_end(), len(text) - _MAX_FOOTER_CHARACTERS, self.body_start
        )

    def get_entities(self, label: Label) -> list[Entity]:
        return self._entities_by_label[label]

    def get_header_entities(self, label: Label) -> list[Entity]:
        return [entity for entity in self.get_entities(label) if entity.start < self.body_start]

    def get_entity_at(self, offset: int, label: Label) -> Entity | None:
        """Return the entity that contains `offset`, if it has `label`."""
        index = bisect_right(self._entity_starts, offset) - 1
        entity = self.entities[index] if index >= 0 else None
        return entity if entity and offset < entity.end and entity.label is label else None

    def get_sentence_index(self, offset: int) -> int:
        """Return the index of the last sentence that starts at or before `offset`, or -1."""
        return bisect_right(self._sentence_starts, offset) - 1

    def make_mention(self, start: int, end: int) -> Mention:
        """Return the span with the role of the sentence in which it starts."""
        index = self.get_sentence_index(start)
        return Mention(start, end, self.sentences[index].role if index >= 0 else None)

    def get_text_before(self, offset: int, length: int) -> str:
        return self.text[max(offset - length, 0) : offset]

    def is_in_precedent_sentence(self, offset: int) -> bool:
        return self.make_mention(offset, offset).role in (Role.PRE_RELIED, Role.PRE_NOT_RELIED)

    def is_digital_signature(self, entity: Entity) -> bool:
        """Return whether `entity` names the officer who digitally signed the copy."""
        return bool(_SIGNED_BY_PATTERN.search(self.get_text_before(entity.start, 21)))

    def _find_body_start(self) -> int:
        # The model may give a body role to one or two sentences within a long cause title.
        preamble_end = body_sentence_count = 0
        for sentence in self.sentences:
            if sentence.role is Role.PREAMBLE or (
                sentence.role is Role.NONE and not body_sentence_count
            ):
                preamble_end, body_sentence_count = sentence.end, 0
            elif (
                sentence.role is not Role.NONE
                and (body_sentence_count := body_sentence_count + 1) > 2
            ):
                break
        has_roles = bool(self.sentences) and self.sentences[0].role is not None
        # It may also merge the end of the cause title into the first sentence of the body.
        search_end = (
            preamble_end + 600 if preamble_end else 1500 if has_roles else _MAX_HEADER_CHARACTERS
        )
        match = _BODY_HEADING_PATTERN.search(self.text, 0, search_end) or (
            None if preamble_end else _FIRST_PARAGRAPH_PATTERN.search(self.text, 0, search_end)
        )
        return max(preamble_end, match.start() if match else 0)

    def _find_body_end(self) -> int:
        for sentence in reversed(self.sentences):
            if sentence.role not in (Role.PREAMBLE, Role.NONE) and (
                sentence.role or _PROSE_PATTERN.search(sentence.text)
            ):
                return sentence.end
        return 0 if self.sentences else len(self.text)


def get_stages(mentions: Iterable[Mention]) -> tuple[Stage, ...]:
    """Return the distinct stages of the roles of `mentions`, in the order of `Stage`."""
    stages = {_STAGE_BY_ROLE.get(mention.role) for mention in mentions if mention.role}
    return tuple(stage for stage in Stage if stage in stages)
