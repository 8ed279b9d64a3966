"""Assemble the record from its parts."""

from collections.abc import Sequence

from peshkar.annotations import Record, Sentence
from peshkar.annotations.request import Request, StatuteTable
from peshkar.legal.citation_parser import find_citations
from peshkar.record.brief.selection import DEFAULT_SENTENCE_COUNT, select_brief
from peshkar.record.case.citations import find_self_citations
from peshkar.record.case.details import find_case_details
from peshkar.record.judgment import Judgment
from peshkar.record.opinions.segmentation import find_opinions
from peshkar.record.outcome.bail import complete_outcome, find_bail
from peshkar.record.outcome.selection import find_outcome
from peshkar.record.people.clustering import find_people
from peshkar.record.precedents.clustering import find_precedents
from peshkar.record.precedents.mentions import find_case_mentions
from peshkar.record.provisions.extraction import find_provisions
from peshkar.record.quotations.extraction import find_quotations
from peshkar.record.statutes.resolution import list_statutes, resolve_statutes
from peshkar.text.spans import mask_spans


def build_requested_record(
    text: str, sentences: Sequence[Sentence], request: Request
) -> Record | None:
    """Return the record with the options of `request`, or None if `request.record` is false."""
    if not request.record:
        return None
    return build_record(text, sentences, statutes=request.statutes, brief=request.brief)


def build_record(
    text: str,
    sentences: Sequence[Sentence],
    *,
    statutes: StatuteTable | None = None,
    brief: int | None = None,
) -> Record:
    """Return the record of `text`, in time linear in its length.

    `statutes` comes from `load_statutes` and takes priority over the built-in table. `brief` is
    the length of the brief in sentences. If `sentences` have no entities, the record has no
    people; if they have no roles, it has no brief.
    """
    # `Request` validates the options.
    request = Request(statutes=statutes, brief=brief)
    judgment = Judgment(text, sentences)
    citations = find_citations(text)
    self_citations = find_self_citations(judgment, citations)
    case = find_case_details(judgment, self_citations)
    resolved_statutes = resolve_statutes(judgment, case, request.statutes)
    # Running headers repeat the judgment's own citation, so every occurrence is excluded.
    self_keys = {citation.key for citation in self_citations}
    case_mentions = find_case_mentions(
        judgment, [citation for citation in citations if citation.key not in self_keys]
    )
    quotations = find_quotations(judgment)
    own_text = mask_spans(text, ((quotation.start, quotation.end) for quotation in quotations))
    opinions = find_opinions(judgment, own_text, case)
    outcome = find_outcome(judgment, own_text, case, opinions)
    bail = find_bail(judgment, own_text, case, opinions, outcome)
    outcome = complete_outcome(judgment, outcome, bail)
    return Record(
        case=case,
        people=find_people(judgment, case, case_mentions),
        statutes=list_statutes(judgment, resolved_statutes.references),
        provisions=find_provisions(judgment, resolved_statutes),
        precedents=find_precedents(judgment, case, case_mentions),
        outcome=outcome,
        opinions=opinions,
        quotations=quotations,
        bail=bail,
        brief=select_brief(
            judgment,
            own_text,
            opinions,
            outcome,
            DEFAULT_SENTENCE_COUNT if request.brief is None else request.brief,
        ),
    )
