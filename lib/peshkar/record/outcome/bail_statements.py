"""Parse what one sentence of a ruling says about bail.

Every function and pattern here takes lower-case text whose whitespace is normalised.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from peshkar.record.outcome.orders import is_conditional


class BailStatement(Enum):
    """RELEASE and CANCELLATION are directions, and APPROVAL and REFUSAL are conclusions.

    REVERSAL sets aside the lower court's order, REMAND returns the case to that court, and VERDICT
    decides guilt or sentence. BOND is the first condition of a release, and ADJOURNMENT shows that
    the case goes on.
    """

    RELEASE = auto()
    CANCELLATION = auto()
    APPROVAL = auto()
    REFUSAL = auto()
    REVERSAL = auto()
    REMAND = auto()
    VERDICT = auto()
    BOND = auto()
    ADJOURNMENT = auto()


# "bail", "pre-arrest bail", but not "bail bond"
BAIL = r"""
    (?:(?:regular|anticipatory|pre-?[ ]?arrest|default|statutory|interim|temporary|transit)[ ]){0,2}
    bail\b (?![ ]?-?bond)
"""
# "is hereby ", "stands, accordingly, "
_COPULA = r"\b(?:is|are|stands?|deserves?[ ]to[ ]be),?[ ](?:(?!not\b)\w+,?[ ]){0,3}?"
# "we, therefore, ", "this court "
_COURT = r"\b(?:we|i|this[ ]court),?[ ](?:\w+,?[ ]){0,2}?"
# "on bail", "on furnishing"
_ON_BAIL = rf"(?:(?:on|to)[ ]{BAIL} | (?:up)?on[ ](?:\w+[ ])?(?:furnishing|executing))"
_PATTERN_BY_STATEMENT = {
    BailStatement.RELEASE: re.compile(
        rf"""
          \b(?:be|is|are),?[ ] (?!already) (?:\w+,?[ ]){{0,2}}? # "let him be released on bail"
          (?:released|enlarged|admitted|allowed[ ]to[ ](?:go|remain))
          ,?[ ] (?:\S+[ ]){{0,12}}? {_ON_BAIL}
        | (?: \b(?:shall|directed[ ]to)[ ] | {_COURT}
            | \b(?:direct|order)s?[ ](?:for[ ]|the[ ]){{0,2}}
          )
          (?:release|enlarge|admit)[ ]                          # "shall enlarge him on bail"
          (?:\S+[ ]){{0,12}}? (?:on|to)[ ]{BAIL}
        | (?: {_COPULA} granted | \b(?:shall|to)[ ]be[ ]granted # "he is granted bail"
            | {_COURT} grants?
          )
          [ ] (?:\w+[ ]){{0,4}}? {BAIL}
        | \b{BAIL}[ ] {_COPULA} (?<!being[ ]) granted | \bshall[ ]find[ ]bail
        | ^bail[ ]to[ ]the[ ]satisfaction
        | (?:{_COURT} | \bfit[ ]to[ ]) (?:confirm|restore)[ ]the[ ] .{{0,80}}? \bbail\b
        | \bbail\b .{{0,120}}? {_COPULA} restored               # "the bail is restored"
        | \b(?:interim|protection|orders?[ ]dated)\b .{{0,250}}? # "the order is made absolute"
          (?<!\brule[ ]is[ ]) made[ ]absolute
        | \b(?:interim|provisional|protection)\b .{{0,150}}? {_COPULA} confirmed
        | \b(?:sentences?|imprisonment)\b .{{0,200}}?           # "the sentence is suspended"
          (?:{_COPULA} | shall[ ](?:remain|stand|be)[ ]) suspended
        """,
        re.VERBOSE,
    ),
    BailStatement.CANCELLATION: re.compile(
        rf"""
          \b{BAIL} (?:(?!warrant).){{0,200}}?                   # "the bail is cancelled"
          {_COPULA} (?:cancelled|revoked|recalled)
        | (?:{_COURT} | \band[ ]) cancel[ ] (?:the[ ])? {BAIL}  # "we cancel the bail"
        """,
        re.VERBOSE,
    ),
    BailStatement.APPROVAL: re.compile(
        rf"""
          \b(?: inclined | persuaded | entitled | deserves? | constrained | fit | proper
              | appropriate | case[ ](?:is[ ]made[ ]out[ ])?for | may[ ]be(?=[ ]granted)
          )
          [ ] (?:case[ ])? (?:to[ ]|for[ ])? (?:be[ ]|the[ ])?  # "inclined to enlarge him on bail"
          (?:(?:grant|enlarg|releas|extend|admit|benefit|concession)\w*[ ] (?:\S+[ ]){{0,8}}?)?
          {BAIL}
        | \b{BAIL}[ ]can[ ]be[ ]granted[ ]                      # "bail can be granted to the"
          (?:to[ ]the | on[ ]the[ ]following | subject[ ]to)
        | {_COURT} (?:find|feel|think) [ ]? (?:\w+[ ]){{0,4}}?  # "i find he can be released"
          can[ ]be[ ](?:granted | (?:released|enlarged)[ ]on) [ ]{BAIL}
        """,
        re.VERBOSE,
    ),
    BailStatement.REFUSAL: re.compile(
        rf"""
          \b(?: not[ ](?:\w+[ ]){{0,4}}?                        # "not inclined to grant bail"
                (?:inclin(?:ed|ing)|persuaded|fit|entitled|deserve|appropriate|proper)
              | do(?:es)?[ ]not[ ](?:find|think|consider|see)   # "i do not find a case for bail"
                (?!.{{0,60}}(?:impediment|\bbar\b|custod|detention))
              | no[ ](?:\w+[ ])?(?:case|ground|reason)s?        # "no case for bail is made out"
              | disinclined | unable[ ]to | declines?[ ]to
          )
          \b (?:(?!cancel|interfer|den[yi]|refus)[^;]){{0,90}}? \b{BAIL}
        | \b{BAIL} [^;]{{0,100}}?                               # "bail is refused"
          (?: {_COPULA} (?:refused|declined|denied|turned[ ]down)
            | can[ ]?not[ ]be[ ](?:granted|allowed|accepted|extended)
          )
        | \bnot[ ]inclined[ ]to[ ](?:grant|allow|accept)[ ]     # "not inclined to grant the relief"
          (?:the|this|his|her|their)[ ]?(?:relief|prayer|application|petition)
        | \bcan[ ]?not[ ]be[ ](?:granted|released[ ]on|enlarged[ ]on)[ ]{BAIL}
        """,
        re.VERBOSE,
    ),
    BailStatement.REVERSAL: re.compile(
        rf"""
          \bset(?:ting)?[ ]aside[ ] (?:\w+[ ]){{1,2}}?          # "we set aside the order"
          (?:impugned|order|judgment|part)
        | \b(?:order|judgment)s?\b .{{0,250}}?                  # "the order is quashed"
          {_COPULA} (?:set[- ]*aside|quashed|recalled)
        """,
        re.VERBOSE,
    ),
    BailStatement.REMAND: re.compile(
        r"""
          \b(?<!was[ ])(?<!were[ ]) (?:remit|remand)(?:t?ed)?[ ]    # "we remit the matter"
          (?:the|back|to(?![ ](?:\w+[ ])?custody))\b
        | \b(?:decided?|consider(?:ed)?|disposed?|heard?)\b [^.;]{0,50} \bafresh
        | \bfresh[ ](?:consideration|decision|disposal)
        """,
        re.VERBOSE,
    ),
    BailStatement.VERDICT: re.compile(
        rf"""
          \b(?:conviction|acquittal)s?\b .{{0,150}}?            # "the conviction is upheld"
          {_COPULA} (?:set[ ]aside|upheld|confirmed|affirmed|maintained|altered|restored)
        | {_COPULA} acquitted
        | {_COURT} (?:acquit | (?:set[ ]aside|uphold|confirm|affirm)[ ]the[ ]conviction)
        """,
        re.VERBOSE,
    ),
    BailStatement.BOND: re.compile(
        r"""
        \bshall[ ](?:\w+[ ])? (?:execut|furnish)\w*[ ]?         # "he shall execute a bond"
        (?:\w+[ ]){0,3}? bonds?
        """,
        re.VERBOSE,
    ),
    BailStatement.ADJOURNMENT: re.compile(
        r"""
          \b(?:list|post|call|put[ ]up) \b .{0,40}? \b(?:on|after)\b    # "list the matter on"
        | \b(?: adjourned | next[ ]date | stand[ ]over | returnable | interim
              | mean(?:time|while)
          )\b
        """,
        re.VERBOSE,
    ),
}
# Text before a statement that shows it to be a submission, a question or a general rule.
_NON_OPERATIVE_PATTERN = re.compile(
    r"""
      \b(?: (?:submit(?:s|ted)? | contend\w* | argue[sd] | urge[sd] | pray(?:s|ed|ing) | stated)
            [ ](?:that|to)                                      # "counsel submits that "
          | whether | unless | can | cannot | should[ ]not | entitlement | when | for[ ]which
      ) \b [^.;]* $
    | \bmay[ ](?:\w+[ ])? $                                     # "he may kindly "
    | \bco-?[ ]?accused\b [^.;,]{0,40} $                        # "the co-accused "
    """,
    re.VERBOSE,
)
# All that precedes the court's own words, as in "when it is submitted that he is ill, let him".
_PREFACE_PATTERN = re.compile(
    r"""
    .* \b(?= let[ ] | (?:i[ ]am|we[ ]are|this[ ]court)[ ]
           | (?:is|are)[ ](?:hereby[ ])?(?:directed|ordered)[ ]
    )
    """,
    re.VERBOSE,
)
# "i am not " before "inclined to grant bail"
_NEGATION_PATTERN = re.compile(r"\b(?:not|no(?![.]| \d)|neither|nor)\b[^,;]{0,40}$")
# A cancellation that follows only if the accused breaks a condition.
_SANCTION_PATTERN = re.compile(
    r"\b(?:if|in case(?! crime| no)|in the event|failing|(?:on|in) (?:breach|violation|default))\b"
)
# "if he is arrested": the usual condition of anticipatory bail.
_ARREST_PATTERN = re.compile(r"\b(?:arrest|surrender)")
# "till the next date", "till 3 may", but not "till final disposal"
_TEMPORARY_PATTERN = re.compile(
    r"""
      \b(?:till|until)[ ] (?:the[ ])? (?:next|then|returnable|adjourned|\d)
    | pending[ ](?:the|this)[ ]application | mean(?:time|while)
    | \binterim[ ](?!.*(?:absolute|confirm))
    """,
    re.VERBOSE,
)
_MAX_PREFIX_CHARACTERS, _MAX_SUFFIX_CHARACTERS = 300, 80


def parse_statements(sentence: str, *, is_final_order: bool) -> Iterator[BailStatement]:
    """Yield each statement that `sentence` makes in the court's own voice.

    Relief for a period counts only if `is_final_order`, that is, if the case is disposed of.
    """
    for statement, pattern in _PATTERN_BY_STATEMENT.items():
        match = pattern.search(sentence)
        if not match or not _is_operative(statement, sentence, match):
            continue
        is_temporary = _TEMPORARY_PATTERN.search(sentence, 0, match.end() + _MAX_SUFFIX_CHARACTERS)
        if is_final_order or not is_temporary or statement is BailStatement.ADJOURNMENT:
            yield statement


def _is_operative(statement: BailStatement, sentence: str, match: re.Match[str]) -> bool:
    """Return whether the `statement` that `match` found is the court's and is unconditional."""
    prefix = sentence[max(match.start() - _MAX_PREFIX_CHARACTERS, 0) : match.start()]
    if preface := _PREFACE_PATTERN.match(prefix):
        prefix = prefix[preface.end() :]
    if _NON_OPERATIVE_PATTERN.search(prefix):
        return False
    clause = sentence[: match.end()]
    if statement in (BailStatement.RELEASE, BailStatement.APPROVAL):
        return not _NEGATION_PATTERN.search(prefix) and (
            not is_conditional(clause) or bool(_ARREST_PATTERN.search(clause))
        )
    if statement is BailStatement.CANCELLATION:
        return not _SANCTION_PATTERN.search(sentence)
    return not is_conditional(clause)
