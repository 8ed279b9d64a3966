"""The name and the citation of a judgment."""

from datetime import date
from pathlib import PureWindowsPath

from peshkar.annotations.record import Case
from peshkar.export.encoding import format_single_line


def get_case_name(case: Case) -> str | None:
    """Return "A v. B" for the first party on each side, or None if a side is unknown."""
    if not (case.petitioners and case.respondents):
        return None
    return format_single_line(f"{case.petitioners[0].value} v. {case.respondents[0].value}")


def get_citation(case: Case) -> str | None:
    """Return the neutral and reporter citations, or without any the first case number."""
    facts = [*filter(None, [case.neutral_citation]), *case.citations] or case.case_numbers[:1]
    return format_single_line(" : ".join(dict.fromkeys(fact.value for fact in facts))) or None


def get_file_name(document_id: str) -> str:
    """Return `document_id` without its directories, with either kind of separator."""
    return "" if document_id == "-" else PureWindowsPath(document_id).name


def format_reference(case: Case, fallback_name: str) -> str:
    """Return, for example, "A v. B, 2024 INSC 7 (Supreme Court of India, 4 March 2024)"."""
    name = ", ".join(filter(None, [get_case_name(case), get_citation(case)])) or fallback_name
    details = [case.court.value] if case.court else []
    details += [format_date(case.date.value)] if case.date else []
    return f"{name} ({', '.join(details)})" if details else name


def format_date(iso_date: str) -> str:
    parsed = date.fromisoformat(iso_date)
    return f"{parsed.day} {parsed:%B %Y}"
