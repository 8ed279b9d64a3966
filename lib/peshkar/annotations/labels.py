"""The two label sets. Their order is the order of every model's outputs."""

from enum import StrEnum


class Role(StrEnum):
    """The rhetorical role of a sentence: the classes of the BUILD corpus."""

    PREAMBLE = "PREAMBLE"
    FAC = "FAC"
    RLC = "RLC"
    ISSUE = "ISSUE"
    ARG_PETITIONER = "ARG_PETITIONER"
    ARG_RESPONDENT = "ARG_RESPONDENT"
    ANALYSIS = "ANALYSIS"
    STA = "STA"
    PRE_RELIED = "PRE_RELIED"
    PRE_NOT_RELIED = "PRE_NOT_RELIED"
    RATIO = "RATIO"
    RPC = "RPC"
    NONE = "NONE"

    __repr__ = str.__repr__


class Label(StrEnum):
    """The type of an entity: the classes of the InLegalNER corpus."""

    COURT = "COURT"
    PETITIONER = "PETITIONER"
    RESPONDENT = "RESPONDENT"
    JUDGE = "JUDGE"
    LAWYER = "LAWYER"
    DATE = "DATE"
    ORG = "ORG"
    GPE = "GPE"
    STATUTE = "STATUTE"
    PROVISION = "PROVISION"
    PRECEDENT = "PRECEDENT"
    CASE_NUMBER = "CASE_NUMBER"
    WITNESS = "WITNESS"
    OTHER_PERSON = "OTHER_PERSON"

    __repr__ = str.__repr__


ROLES = tuple(Role)
LABELS = tuple(Label)
# Tag 0 is O; label k has B at 2k + 1 and I at 2k + 2.
TAGS = ("O", *(f"{prefix}-{label}" for label in LABELS for prefix in "BI"))
