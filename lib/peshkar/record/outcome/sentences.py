"""Select and normalise the sentences in which the court can state its order."""

import re
import unicodedata
from collections.abc import Iterator

from peshkar.annotations import Role
from peshkar.annotations.record import Opinion, OpinionKind
from peshkar.record.judgment import Judgment
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

# The maximum distance of an order from the end of the body, in sentences, by its sentence's role.
# The limit for a ruling is large because annexures can follow it.
_MAX_RULING_DISTANCE, MAX_CLOSING_DISTANCE, _MAX_OTHER_DISTANCE = 400, 24, 8
_MAX_DISTANCE_BY_ROLE = {
    Role.RPC: _MAX_RULING_DISTANCE,
    **dict.fromkeys((Role.RATIO, Role.NONE, None), MAX_CLOSING_DISTANCE),
}
_REPORTED_SPEECH_ROLES = (Role.RLC, Role.ARG_PETITIONER, Role.ARG_RESPONDENT, Role.PRE_RELIED)
# Words that only a court uses. The model may give them the role of a preceding argument.
_DIRECTION_PATTERN = re.compile(
    r"""
    ^(?![^.]*\b(?:submit|contend|argu|urge|pray(?:s|ed)|was|were|held|stated)) .{0,400}?
    (?: \b(?:is|are)\s(?:directed|ordered)\sto\sbe\s(?:released|enlarged)
      | \b(?:[Ll]et|[Ii]n\sthe\sevent\sof)\b .{0,200}? \bbe\s(?:released|enlarged)
      | \b(?:I\sam|[Ww]e\sare|[Tt]his\sCourt\sis)\s(?:not\s)?inclined\b
    )
    """,
    re.VERBOSE | re.DOTALL,
)
# Some text extractors join the last word of a line to the first of the next.
_JOINED_WORD_PATTERN = re.compile(
    r"""
      (?<!\b[dm]is) (?<!\b[iu]n) (?<!\bre)                      # not "disallowed"
      (?: dismissed | allowed | rejected | disposed | released | enlarged | granted | inclined
        | directed | absolute(?!ly)
      )
    | bail (?!able | iff | ment | (?:ee|or|ed)?s\b | (?:ee|or|ed)\b)    # "onbail"
    | that\b | (?<=shall) be\b                                  # "findthat", "shallbe"
    | (?: (?<=application) | (?<=petition) | (?<=appeal) )      # "petitionis"
      (?:is|stands)\b
    """,
    re.VERBOSE,
)
_MAX_CHARACTERS = 3_000
# Turkish and Cyrillic letters that OCR substitutes for Latin ones. The dot above and the soft
# hyphen are removed.
_TO_LATIN = str.maketrans(
    "\u0131\u0430\u0441\u0435\u0456\u043e\u0440\u0455\u0445\u0443", "iaceiopsxy", "\u0307\xad"
)


def get_deciding_spans(judgment: Judgment, opinions: tuple[Opinion, ...]) -> list[OffsetRange]:
    """Return the spans that can state the decision, in priority order."""
    if len(opinions) < 2:
        # The model may take all of a short order for its cause title.
        return [(0, len(judgment.text))]
    return [
        (opinion.start, opinion.end)
        for kind in (OpinionKind.ORDER, OpinionKind.MAJORITY, OpinionKind.CONCURRING)
        for opinion in opinions
        if opinion.kind is kind
    ]


def find_candidate_sentences(
    judgment: Judgment, own_text: str, span: OffsetRange
) -> Iterator[tuple[int, str]]:
    """Yield, last first, the index and the normalised text wherever an order can be in `span`."""
    start, end = span
    first_index = max(judgment.get_sentence_index(start), 0)
    last_index = judgment.get_sentence_index(end - 1)
    last_body_index = min(judgment.get_sentence_index(judgment.body_end - 1), last_index)
    for index in range(last_index, max(first_index - 1, last_index - _MAX_RULING_DISTANCE), -1):
        sentence = judgment.sentences[index]
        max_distance = _MAX_DISTANCE_BY_ROLE.get(sentence.role, _MAX_OTHER_DISTANCE)
        is_reported = sentence.role in _REPORTED_SPEECH_ROLES and index < last_body_index
        distance = last_body_index - index
        text = own_text[max(sentence.start, start) : min(sentence.end, end)]
        if (distance < max_distance and not is_reported) or (
            distance < MAX_CLOSING_DISTANCE and _DIRECTION_PATTERN.match(text)
        ):
            yield index, normalise_text(text)


def normalise_text(text: str) -> str:
    """Return the start of `text` in lower case, with one space between words and Latin letters."""
    text = normalise_whitespace(text[:_MAX_CHARACTERS]).lower()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TO_LATIN)
    return _JOINED_WORD_PATTERN.sub(_separate_word, text)


def _separate_word(match: re.Match[str]) -> str:
    """Return `match` with a space on each side where it touches a letter."""
    before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
    return f"{' ' * before.isalpha()}{match[0]}{' ' * after.isalpha()}"
