"""Read the details of a case from its header and its signatures."""

from peshkar.annotations.record import Case, Fact
from peshkar.legal.citations import Citation
from peshkar.record.case.appeal_from import find_appeal_from
from peshkar.record.case.bench import find_bench
from peshkar.record.case.cause_titles import find_cause_titles
from peshkar.record.case.challenged_orders import OrderParser
from peshkar.record.case.citations import list_reporter_citations
from peshkar.record.case.counsel import find_counsel
from peshkar.record.case.courts import find_court_heading, find_implied_court, find_state_court
from peshkar.record.case.dates import find_decision_date
from peshkar.record.case.header import Header
from peshkar.record.case.kinds import find_kind
from peshkar.record.case.numbers import select_case_numbers
from peshkar.record.case.parties import find_parties
from peshkar.record.case.seats import find_seat
from peshkar.record.judgment import Judgment


def find_case_details(judgment: Judgment, self_citations: list[Citation]) -> Case:
    header = Header(judgment)
    heading, date = find_court_heading(header), find_decision_date(header)
    heading_end = heading.end if heading else 0
    numbers = select_case_numbers(header, heading_end)
    titles = find_cause_titles(header, heading_end)
    petitioners, respondents = find_parties(header, titles)
    named_court = heading or find_implied_court(header, self_citations)
    court = named_court or find_state_court(header, numbers, petitioners[:1] + respondents[:1])
    kind = find_kind(header, numbers, court)
    return Case(
        court=court,
        case_numbers=tuple(header.make_fact(number.start, number.end) for number in numbers),
        neutral_citation=next(
            (
                Fact(citation.text, citation.start, citation.end)
                for citation in self_citations
                if citation.is_neutral
            ),
            None,
        ),
        date=date,
        bench=find_bench(header, [(party.start, party.end) for party in petitioners + respondents]),
        petitioners=petitioners,
        respondents=respondents,
        counsel=find_counsel(judgment, titles, petitioners, respondents),
        citations=list_reporter_citations(judgment.text, self_citations),
        appeal_from=find_appeal_from(OrderParser(header, court, date, numbers), kind),
        kind=kind,
        seat=find_seat(header, named_court),
    )
