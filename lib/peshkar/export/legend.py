"""Display names and colours for roles, entity labels and case fields."""

from typing import NamedTuple

from peshkar.annotations import Label, Role
from peshkar.annotations.record import AppealFrom, Case, Fact, Opinion, OpinionKind, Provision, Side


class RoleStyle(NamedTuple):
    title: str
    ansi_colour: int
    css_colour: str


ROLE_STYLES = {
    Role.PREAMBLE: RoleStyle("Preamble", 245, "#7b8494"),
    Role.FAC: RoleStyle("Facts", 33, "#2f7fd1"),
    Role.RLC: RoleStyle("Lower court", 37, "#11999e"),
    Role.ISSUE: RoleStyle("Issue", 170, "#b8449b"),
    Role.ARG_PETITIONER: RoleStyle("Petitioner argues", 172, "#e08a00"),
    Role.ARG_RESPONDENT: RoleStyle("Respondent argues", 130, "#a35b2a"),
    Role.ANALYSIS: RoleStyle("Analysis", 101, "#9c9a5f"),
    Role.STA: RoleStyle("Statute", 67, "#4f6d8f"),
    Role.PRE_RELIED: RoleStyle("Precedent relied on", 99, "#7657d6"),
    Role.PRE_NOT_RELIED: RoleStyle("Precedent not relied on", 139, "#ab8fc4"),
    Role.RATIO: RoleStyle("Ratio", 35, "#1d9650"),
    Role.RPC: RoleStyle("Ruling", 160, "#cf3434"),
    Role.NONE: RoleStyle("Other", 245, "#b4b8c0"),
}
# The roles that the page's "Reasoning and ruling" control shows.
REASONING_ROLES = frozenset(
    {Role.ANALYSIS, Role.STA, Role.PRE_RELIED, Role.PRE_NOT_RELIED, Role.RATIO, Role.RPC}
)
LABEL_NAMES = {label: label.replace("_", " ").capitalize() for label in Label} | {
    Label.ORG: "Organisation",
    Label.GPE: "Place",
    Label.OTHER_PERSON: "Person",
}
OPINION_NAMES = {kind: f"{kind.capitalize()} opinion" for kind in OpinionKind} | {
    OpinionKind.SOLE: "Judgment",
    OpinionKind.ORDER: "Order of the court",
    OpinionKind.UNKNOWN: "Opinion",
}


def format_opinion(opinion: Opinion) -> str:
    """Return, for example, "Dissenting opinion by A. Rao"."""
    return OPINION_NAMES[opinion.kind] + (f" by {opinion.author}" if opinion.author else "")


def get_case_fields(case: Case) -> dict[str, list[Fact]]:
    """Return the facts of `case` by caption. The first six captions are present even if empty."""
    required_fields = {
        "Court": [case.court] if case.court else [],
        "Case number": list(case.case_numbers),
        "Decided": [case.date] if case.date else [],
        "Bench": list(case.bench),
        "Petitioner": list(case.petitioners),
        "Respondent": list(case.respondents),
    }
    appeal_from = case.appeal_from or AppealFrom()
    appeal_facts = appeal_from.court, appeal_from.case_number, appeal_from.date
    optional_fields = {
        "Neutral citation": [case.neutral_citation] if case.neutral_citation else [],
        "Reported in": list(case.citations),
        "Proceeding": [case.kind] if case.kind else [],
        "Seat": [case.seat] if case.seat else [],
        "Appeal from": [fact for fact in appeal_facts if fact],
    }
    for side in Side:
        caption = "Counsel" if side is Side.UNKNOWN else f"For {side}"
        optional_fields[caption] = [
            Fact(counsel.name, counsel.start, counsel.end)
            for counsel in case.counsel
            if counsel.side is side
        ]
    return required_fields | {caption: facts for caption, facts in optional_fields.items() if facts}


def format_counterparts(provision: Provision) -> str:
    """Return, for example, "Section 103(1), Bharatiya Nyaya Sanhita, 2023", or "" if none exist."""
    names = " and ".join(counterpart.provision for counterpart in provision.counterparts)
    return f"{names}, {provision.counterparts[0].statute}" if provision.counterparts else ""
