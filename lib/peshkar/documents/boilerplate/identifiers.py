"""Find the judgment's neutral citation and case number in its page headers."""

import re
from collections import Counter
from collections.abc import Iterator

from peshkar.legal.case_numbers import RUNNING_HEADER_CASE_NUMBER_PATTERN
from peshkar.legal.citations import STAMPED_NEUTRAL_CITATION
from peshkar.legal.party_names import VERSUS_WORD
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

NEUTRAL_CITATION_PATTERN = re.compile(STAMPED_NEUTRAL_CITATION)
# The text before a citation: "Neutral Citation No. - ", "NC: " or an opening bracket.
CITATION_LABEL_PATTERN = re.compile(
    r"(?:(?:Neutral Citation|NEUTRAL CITATION)\s{0,80}(?:N[Oo]\.?|Number|NUMBER)?[ :=-]{0,4}"
    r"|NC: ?|\[)\Z"
)
# Header text that resembles a case number: citations, page labels and download stamps.
NON_CASE_NUMBER_PATTERN = re.compile(
    rf"{STAMPED_NEUTRAL_CITATION}|Page \d+ of \d+|.*(?:loaded|Date).*"
)


def find_own_citation(text: str) -> Iterator[OffsetRange]:
    """Yield the spans where the judgment's own neutral citation is stamped on a page.

    That citation starts the text, is labelled as a neutral citation on the first page, or is alone
    on a line more than twice. Any other citation is a precedent.
    """
    matches = list(NEUTRAL_CITATION_PATTERN.finditer(text))
    spans = [_include_label(text, match) for match in matches]
    alone_flags = [_is_alone_on_line(text, span) for span in spans]
    counts = Counter(
        match[0] for match, is_alone in zip(matches, alone_flags, strict=True) if is_alone
    )
    own_citations = {
        citation for citation, count in counts.items() if count > 2 and "INSC" not in citation
    }
    if matches and _is_in_heading(text, matches[0], spans[0], alone_flags[0]):
        own_citations.add(matches[0][0])
        yield spans[0]
    for match, span, is_alone in zip(matches, spans, alone_flags, strict=True):
        if match[0] in own_citations and (is_alone or "INSC" not in match[0]):
            yield span


def _include_label(text: str, match: re.Match[str]) -> OffsetRange:
    label = CITATION_LABEL_PATTERN.search(text, max(match.start() - 120, 0), match.start())
    is_bracketed = bool(label and label[0] == "[" and text.startswith("]", match.end()))
    return label.start() if label else match.start(), match.end() + is_bracketed


def _is_alone_on_line(text: str, span: OffsetRange) -> bool:
    prefix = text[max(span[0] - 200, 0) : span[0]].rpartition("\n")[2]
    suffix = text[span[1] : span[1] + 200].partition("\n")[0]
    return not (prefix + suffix).strip()


def _is_in_heading(text: str, match: re.Match[str], span: OffsetRange, is_alone: bool) -> bool:
    if match.start() > 6000:
        return False
    prefix = text[: span[0]]
    has_label = match.start() - span[0] > 1
    follows_case_name = re.search(rf" {VERSUS_WORD}\b[^\n]*\s*\Z", prefix[-200:], re.IGNORECASE)
    is_near_start = len(prefix.split()) < 40 and not prefix.rstrip().endswith((",", "("))
    return not prefix.strip() or (
        is_alone and (is_near_start or (has_label and not follows_case_name))
    )


def extract_identifiers(header_text: str) -> dict[str, str]:
    """Return the most frequent `neutral_citation` and `case_number` in `header_text`, if any."""
    lines = [normalise_whitespace(line) for line in header_text.split("\n")]
    remainders = (NON_CASE_NUMBER_PATTERN.sub("|", line)[:300] for line in lines)
    counters = {
        "neutral_citation": Counter(*NEUTRAL_CITATION_PATTERN.findall(line) for line in lines),
        "case_number": Counter(
            *RUNNING_HEADER_CASE_NUMBER_PATTERN.findall(remainder) for remainder in remainders
        ),
    }
    return {key: counter.most_common(1)[0][0] for key, counter in counters.items() if counter}
