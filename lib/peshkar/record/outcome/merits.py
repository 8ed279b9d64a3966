"""Decide whether a case ended on its merits. All text is lower case, with normalised whitespace."""

import re
from collections.abc import Iterable

from peshkar.annotations.record import Disposition

_TERMINATION_PATTERN = re.compile(
    r"""
      withdrawn | (?:to|and)[ ]withdraw\b | infructuous | \babate[sd]\b | not[ ]survive
    | not[ ](?:being[ ]|been[ ])?pressed                        # "dismissed as not pressed"
    | \b(?:for|in)[ ]default\b (?![ ]of[ ](?!appear|prosec))    # not "in default of payment"
    | \b(?:non[- ]{0,2} | want[ ]of[ ])                         # "for want of prosecution"
      (?:prosecution | appearance)
    """,
    re.VERBOSE,
)
_PROCEEDING = r"""
    (?:petition|appeal|application|suit|complaint|revision|reference|matter|case|lis|same) s?\b
"""
# A reason that the court records shortly before "It is dismissed accordingly."
_PRELIMINARY_REASON_PATTERN = re.compile(
    rf"""
      \b(?:seek(?:s|ing)?|prays?|permi(?:ssion|tted)|leave|wishes|wants|intends?|instructions?)\b
      [^.;]{{0,50}}
      (?:to[ ]withdraw | withdrawal[ ]of)                       # "seeks leave to withdraw the suit"
      [ ](?:the|this|these)[ ] (?:\w+[ ]){{0,3}}? {_PROCEEDING}
    | {_PROCEEDING} [^.;]{{0,30}}                               # "it has become infructuous"
      (?:(?:become|rendered)[ ]infructuous | not[ ]survive | (?:has|stands)[ ]abated)
    | {_PROCEEDING} [ ](?:may[ ])?be[ ] (?:\w+[ ]){{1,3}}?      # "it may be dismissed as withdrawn"
      (?:withdrawn | not[ ]pressed | infructuous)
    | nothing[ ](?:\w+[ ])?(?:survives|remains)[ ]              # "nothing survives in it"
      (?:in[ ](?:the|this|these) | (?:for|to[ ]be)[ ](?:\w+[ ])?(?:adjudicat|consider|deci))
    | not[ ]interested[ ](?:in|to)[ ](?:pursu|prosecut|proceed) # "not interested in pursuing it"
    | not,?[ ](?:\w+,[ ] | (?:\w+[ ])?to[ ])?press(?:ing)?      # "does not press this petition"
      [ ](?:the|this|these)[ ] (?:\w+[ ]){{0,2}}? {_PROCEEDING}
    """,
    re.VERBOSE,
)
_PARTY = r"(?:petitioner|applicant|appellant|accused)"
_ONE_PARTY_PATTERN = re.compile(
    rf"""
      {_PARTY} s?[- ]?nos?\b                                    # "petitioner no. 2"
    | \b(?: first | second | third | \d(?:st|nd|rd|th)          # "the first petitioner"
          | other | remaining | qua | far[ ]as                  # "so far as the petitioner"
      )
      [ ](?:the[ ])? (?:{_PARTY} | a-?\d)
    """,
    re.VERBOSE,
)
# "qua the fine"
_LIMITATION_PATTERN = re.compile(r"\b(?:qua|far as|with regard to|in respect of)\b")


def names_one_party(sentence: str) -> bool:
    """Return whether `sentence` identifies one applicant or appellant among several."""
    return bool(_ONE_PARTY_PATTERN.search(sentence))


def concerns_part(sentence: str) -> bool:
    """Return whether `sentence` is limited to one party, one claim or another proceeding."""
    return names_one_party(sentence) or bool(_LIMITATION_PATTERN.search(sentence))


def is_termination(clause: str) -> bool:
    """Return whether `clause` ends a proceeding without deciding it."""
    return bool(_TERMINATION_PATTERN.search(clause))


def is_on_merits(disposition: Disposition, clause: str, previous_sentences: Iterable[str]) -> bool:
    """Return false for a withdrawal, an abatement, a default or an infructuous case.

    `clause` states `disposition`, and `previous_sentences` directly precede it.
    """
    if disposition not in (Disposition.DISMISSED, Disposition.DISPOSED_OF):
        return True
    if is_termination(clause):
        return False
    return "merit" in clause or not any(
        _PRELIMINARY_REASON_PATTERN.search(sentence) and not concerns_part(sentence)
        for sentence in previous_sentences
    )
