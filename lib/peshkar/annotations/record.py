"""The case record: the document-level facts of a judgment.

Every fact has the offsets of its evidence, in fields named `start` and `end`. A value that the
text does not determine is None, an empty tuple or `UNKNOWN`.
"""

from dataclasses import dataclass
from enum import StrEnum

from peshkar.annotations.labels import Role


class _RecordEnum(StrEnum):
    __repr__ = str.__repr__


class Side(_RecordEnum):
    """The side for which counsel appeared. PETITIONER includes appellants and plaintiffs."""

    PETITIONER = "petitioner"
    RESPONDENT = "respondent"
    UNKNOWN = "unknown"


class Capacity(_RecordEnum):
    """The capacity of a person or an organisation in this case."""

    PETITIONER = "petitioner"
    RESPONDENT = "respondent"
    JUDGE = "judge"
    LAWYER = "lawyer"
    WITNESS = "witness"
    UNKNOWN = "unknown"


class Link(_RecordEnum):
    """The source of a provision's statute: named next to it, or inferred from other text."""

    STATED = "stated"
    INFERRED = "inferred"
    UNKNOWN = "unknown"


class Stage(_RecordEnum):
    """A part of a judgment's argument, made of one or more rhetorical roles."""

    FACTS = "facts"
    ISSUE = "issue"
    ARGUMENT = "argument"
    ANALYSIS = "analysis"
    RATIO = "ratio"
    RULING = "ruling"


class Disposition(_RecordEnum):
    """The present court's decision on the matter."""

    ALLOWED = "allowed"
    PARTLY_ALLOWED = "partly allowed"
    DISMISSED = "dismissed"
    DISPOSED_OF = "disposed of"
    REMANDED = "remanded"
    UNKNOWN = "unknown"


class OpinionKind(_RecordEnum):
    """An opinion's relation to the decision. SOLE is the only opinion of a judgment.

    ORDER is the order of the court that follows separate opinions.
    """

    SOLE = "sole"
    MAJORITY = "majority"
    CONCURRING = "concurring"
    DISSENTING = "dissenting"
    ORDER = "order"
    UNKNOWN = "unknown"


class Heading(_RecordEnum):
    """The headings of a brief, in order."""

    FACTS = "facts"
    ISSUES = "issues"
    ARGUMENTS = "arguments"
    REASONING = "reasoning"
    RULING = "ruling"


@dataclass(frozen=True, slots=True)
class Fact:
    """A normalised value and its source span."""

    value: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Mention:
    """The span of one mention, and the role of the sentence that contains it."""

    start: int
    end: int
    role: Role | None = None


@dataclass(frozen=True, slots=True)
class Counsel:
    name: str
    side: Side
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class AppealFrom:
    """The order under challenge. `date` is YYYY-MM-DD."""

    court: Fact | None = None
    date: Fact | None = None
    case_number: Fact | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """The cause title.

    `date` is the date of decision, as YYYY-MM-DD. `citations` are the judgment's own reporter
    citations, `kind` is the kind of proceeding, and `seat` is the city in which the court sat.
    """

    court: Fact | None = None
    case_numbers: tuple[Fact, ...] = ()
    neutral_citation: Fact | None = None
    date: Fact | None = None
    bench: tuple[Fact, ...] = ()
    petitioners: tuple[Fact, ...] = ()
    respondents: tuple[Fact, ...] = ()
    counsel: tuple[Counsel, ...] = ()
    citations: tuple[Fact, ...] = ()
    appeal_from: AppealFrom | None = None
    kind: Fact | None = None
    seat: Fact | None = None


@dataclass(frozen=True, slots=True)
class Person:
    """A person or an organisation, with all its unambiguous mentions."""

    name: str
    capacity: Capacity
    organisation: bool
    aliases: tuple[str, ...]
    mentions: tuple[Mention, ...]


@dataclass(frozen=True, slots=True)
class Statute:
    """A statute. `aliases` are its other names in this judgment."""

    name: str
    aliases: tuple[str, ...]
    mentions: tuple[Mention, ...]


@dataclass(frozen=True, slots=True)
class Counterpart:
    """The corresponding provision in the old or the 2023 criminal code. Its wording may differ."""

    provision: str
    statute: str


@dataclass(frozen=True, slots=True)
class Provision:
    """One provision of one statute. `link` is the strongest link among its mentions."""

    provision: str
    statute: str | None
    link: Link
    counterparts: tuple[Counterpart, ...]
    occurs_in: tuple[Stage, ...]
    mentions: tuple[Mention, ...]


@dataclass(frozen=True, slots=True)
class Precedent:
    """A cited case. `key` is its preferred citation, or is derived from its name if it has none."""

    name: str | None
    citations: tuple[str, ...]
    key: str
    occurs_in: tuple[Stage, ...]
    mentions: tuple[Mention, ...]


@dataclass(frozen=True, slots=True)
class Outcome:
    """The disposition and the operative sentence that states it.

    `on_merits` is false for a matter that was withdrawn, infructuous or dismissed for default.
    """

    label: Disposition = Disposition.UNKNOWN
    start: int | None = None
    end: int | None = None
    text: str | None = None
    on_merits: bool | None = None


@dataclass(frozen=True, slots=True)
class Opinion:
    """The part of a judgment that one judge wrote."""

    author: str | None
    kind: OpinionKind
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Quotation:
    """A passage that the court quotes."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A sentence of the judgment, selected for the brief."""

    heading: Heading
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Record:
    """Lists are in order of first mention; the brief is sorted by heading, then by offset.

    The value of `bail` is "granted", "refused" or "cancelled".
    """

    case: Case = Case()
    people: tuple[Person, ...] = ()
    statutes: tuple[Statute, ...] = ()
    provisions: tuple[Provision, ...] = ()
    precedents: tuple[Precedent, ...] = ()
    outcome: Outcome = Outcome()
    brief: tuple[Excerpt, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    quotations: tuple[Quotation, ...] = ()
    bail: Fact | None = None
