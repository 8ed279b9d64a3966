"""Parse the orders in a sentence: which proceeding each disposes of, and how.

Every function and pattern here takes lower-case text whose whitespace is normalised.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peshkar.annotations.record import Disposition

_PROCEEDING_PATTERN = re.compile(
    r"""
    \b(?:
        (?P<principal>                                  # "this miscellaneous application"
            (?:criminal | this | present | instant | all[ ]the)[ ] (?:miscellaneous | misc\.?)
            (?:[ ]\w+\.?){0,2}? [ ](?:applications?|petitions?|cases?)
          | prayers?[ ] (?:\S+[ ]){0,7}? bail           # "prayer for anticipatory bail"
          | (?:his | her | their)[ ]prayer(?![ ]for)
          | (?:interim[ ])?bail[ ](?:applications?|prayer|plea)
        )
      | (?P<ancillary>
            (?:                                         # "pending civil applications"
                pending | miscellaneous | misc\.? | interlocutory | interim | connected | stay
              | other | impleadment | intervention | condonation
            )
            (?:[ ]\w+\.?){0,2}? [ ](?:applications?|petitions?)
          | applications?(?:\(s\))?,?[ ]                # "application(s), if any"
            (?:
                if[ ]any | pending
              | (?:for|seeking)[ ](?:stay|condon|implead|interv|exempt)\w*
            )
          | cross[- ]?objections? | exemptions? | \w+(?:\(s\))?,?[ ]if[ ]any
          | (?:i\.?[ ]?a | c\.?m\.?p? | can)\.?s?       # "i.a. no. 2"
            (?=[ ]no | [ ]\d | [ ]appl)
          | (?:i\.?a | c\.?m | w?m\.?p)\.?s?(?=\.?[ ](?:(?:is|are|stands?)\b | $))
          | grounds? | prayers? | contentions? | submissions? | arguments? | pleas?
          | objections? | issues? | requests?
        )
      | (?P<appeal>
            appeals? | revisions? | special[ ]leave[ ]petitions? | slps? | lpas?
          | [cr]\.?[rsf]?\.?a\.?s?(?=\.?[ ]?no)         # "c.a. no. 12", "r.s.a. no. 7"
          | i\.?t\.?a\.?s?(?:nos?)? | crl\.?[ ]?a | c\.?r\.?p | cr(?=[ ]no)
        )
      | (?P<petition>petitions? | w\.?p\.?s? | writs? | references? | o\.?a\.?s? | cwp)
      | (?P<suit>suits? | complaints? | applications? | matters? | cases? | proceedings)
    )\b
    """,
    re.VERBOSE,
)
# The rank of "the same" in a sentence that names no proceeding.
UNNAMED_RANK = 4
APPLICATION_RANK = 1
_RANK_BY_GROUP = {
    "ancillary": 0,
    "principal": APPLICATION_RANK,
    "suit": APPLICATION_RANK,
    "petition": 2,
    "appeal": 3,
}
# Each verb of _ORDER_VERB_PATTERN starts with one of these.
_DISPOSITION_BY_VERB = {
    **dict.fromkeys(("allow", "accept", "decree", "succeed"), Disposition.ALLOWED),
    **dict.fromkeys(("dismiss", "reject", "fail"), Disposition.DISMISSED),
    **dict.fromkeys(("dispos", "close"), Disposition.DISPOSED_OF),
    **dict.fromkeys(("remand", "remit"), Disposition.REMANDED),
}
_ORDER_VERB_PATTERN = re.compile(
    r"""
    \b(?:
        (?P<passive>                                    # "the appeal is allowed"
            allowed | accepted | decreed | dismissed | rejected | disposed | closed
          | remanded | remitted
        )
      | (?P<active>                                     # "we allow the appeal"
            allow | accept | dismiss | reject | dispose | remand | remit
          | (?<=court[ ]) (?:allows|dismisses|disposes)
          | (?:(?<=while[ ]) | (?<=by[ ]partly[ ])) (?:allow|accept|dismiss)ing
          | (?<=by[ ]) disposing(?=[ ]of[ ]th(?:is|ese))
        )
      | (?P<intransitive>succeeds?|fails?) (?![ ]to\b)  # "the appeal fails"
    )\b
    """,
    re.VERBOSE,
)
# Text before a verb that makes it past, negated, hypothetical or a direction to another court.
_NON_OPERATIVE_PREFIX_PATTERN = re.compile(
    r"""
    \b(?:                                               # "was accordingly ", "cannot be "
        was | were | had | not | cannot | ought | having | may | could
    )\b
    (?: (?![ ](?:is|are|stands?|we|i)[ ]) [^.;,] ){0,24} $      # in the verb's own clause
  | \b(?:if(?![ ]any) | unless | whether | till | until)\b      # "until the appeal is "
    (?: (?![ ]and[ ](?:is|are|stands?)[ ]) [^.;,] ){0,24} $
  | \b(?:been | will | came[ ]to[ ]be)[ ] (?:\w+ly[ ])? $       # "has been rightly "
  | \b(?<!\bis[ ])(?<!\bare[ ]) being[ ] $                      # "on the prayer being "
  | \b(?:urge|contend|argue)\w*[ ]that\b [^.;]{0,80} \bbe[ ] $  # "urges that the petition be "
  | \b(?:directed|requested)[ ]to[ ] \w*[ ]? $                  # "is directed to "
    """,
    re.VERBOSE,
)
_PRESENT_TENSE_PREFIX_PATTERN = re.compile(
    r"""
      \b(?:is|are|stands?|be|hereby|accordingly|and)\b [^.;]{0,90} $    # "the appeal is hereby "
    | ^.{0,45}$                                                         # "bail application "
    """,
    re.VERBOSE,
)
# Text before an active verb that makes this court its subject.
_COURT_SUBJECT_PATTERN = re.compile(
    r"""
      \b(?:we | i | this[ ]court | the[ ]commission | while | by[ ]partly)\b | \bby[ ]$
    | the[ ]court[ ]$
    | ^[\W\d]* (?:\w+ly,?[ ] | hence,?[ ] | thus,?[ ])? $       # no subject: "9. accordingly, "
    """,
    re.VERBOSE,
)
# Text after a past participle that shows that it does not dispose of a proceeding.
_OTHER_OBJECT_PATTERN = re.compile(
    r"""
    [ ](?:
        the | an? | his | their | its                           # "dismissed the suit"
      | (?:further[ ])? time                                    # "allowed three weeks"
      | (?:\d+ | one | two | three | four | six | ten) [ ](?:more[ ])? (?:week|day|month)s?
      | to[ ]the[ ] (?:learned|counsel|state|parties)             # "allowed to the parties"
      | to[ ] (?!th | a[ ] | an[ ] | some) \w+                  # "allowed to amend"
      | (?:off?[ ])?by[ ](?:way[ ]of[ ])?                        # "disposed of by this common"
        (?:this|a|the|one)[ ](?:common|single)
    )\b
    """,
    re.VERBOSE,
)
# " the tenant to " in "we allow the tenant to stay"
_PERMISSION_PATTERN = re.compile(r" for | (?:the )?\w+ to (?!th)")
# " the same" in "and dismiss the same"
_PRONOUN_PATTERN = re.compile(r" (?:of )?(?:the same|it|them)\b")
# "and consequently, " in "and consequently, the suit"
_CLAUSE_BOUNDARY_PATTERN = re.compile(
    r"(?:\band|\bbut|;) (?:\w+ly,? )?(?=the |this |all |that )|: "
)
# " as infructuous" in "the appeal is dismissed as infructuous, and the petition is allowed"
_CLAUSE_END_PATTERN = re.compile(r"(?:\band|\bbut|\bwhile|;) (?!is |are |stands? )|$")
# "the same is hereby "
_PRONOUN_SUBJECT_PATTERN = re.compile(r"\bthe same (?:is|are|stands?),? (?:\w+,? )?$")
# What a court allows without deciding the case: "one week thereafter is "
_OTHER_SUBJECT_PATTERN = re.compile(
    r"\b(?:time|week|day|month|adjournment|opportunity|amendment|permission|liberty|cost)s?\b"
)
# "considering the submissions, " before "the application is"
_INTRODUCTORY_PHRASE_PATTERN = re.compile(
    r".*, (?=(?:the|this|these) (?:\S+ ){0,3}?(?:application|petition)s?\b)"
    r"(?!.*(?:if any|pending))"
)
_FINITE_VERB_PATTERN = re.compile(r"\b(?:is|stands?|fails?|succeeds?|was|were)\b")
# "along with" in "the petition along with pending applications"
_CONJUNCTION_PATTERN = re.compile(r"\b(?:along ?with|and|as well as|as also)\b")
_CONDITIONAL_PATTERN = re.compile(
    r"""
    ^[\W\d]* (?:[a-z]{1,3}[.)][ ])?                             # "(ii) if the rent is not paid"
    (?:if | where | in[ ]case | in[ ]the[ ]event(?![ ]of[ ](?:\w+[ ])?arrest)
      | on[ ]failure | in[ ]default)\b
  | failing[ ]which
  | may[ ]be[ ]pleased                                          # a quoted prayer
    """,
    re.VERBOSE,
)
# "in part", "to the above extent"
_PARTIAL_PATTERN = re.compile(
    r"\b(?:partly|partially|in part|to (?:the|that|this) (?:\w+ ){0,2}extent)\b"
)
# Text that identifies one proceeding among several.
_SPECIFIC_PROCEEDING_PATTERN = re.compile(
    r"""
      \bnos?\b | \d(?:[ ]of[ ]|/)\d{4}                          # "appeal no. 2 of 2020"
    | 's[ ]appeal                                               # "the tenant's appeal"
    | \b(?:filed|preferred|appeals?)[ ](?:by|of|against)\b      # "the appeal filed by the state"
    """,
    re.VERBOSE,
)
# "by way of interim relief"
_INTERIM_PATTERN = re.compile(r"\binterim\b|\bpending the\b|\btill the next\b")
# "counsel submits that" before "the order be quashed"
_SUBMISSION_PATTERN = re.compile(r"\b(?:submit|contend|pray|argue)\w* that\b")
# Phrases that imply a disposition when the court states none, in priority order.
_IMPLICIT_PATTERN_BY_DISPOSITION = {
    Disposition.REMANDED: re.compile(
        r"""
        \b(?:restored?|sen[dt]|go)[ ] (?:\w+[ ]){0,3}           # "sent back to the tribunal"
        to[ ]the[ ](?:file | high[ ]court | tribunal)
        """,
        re.VERBOSE,
    ),
    Disposition.ALLOWED: re.compile(
        r"""
          rule[ ] (?:\w+[ ]){0,4} made[ ]absolute
        | \b(?:is|are|we|i|stands?|be|hereby)\b [^.;]{0,30}     # "the order is quashed"
          \b(?:set[ ]aside | quash | acquit)
        | \bset[ ]at[ ]liberty
        """,
        re.VERBOSE,
    ),
    Disposition.DISPOSED_OF: re.compile(
        r"""
          \b(?:references?|questions?)\b [^.;]{0,60}            # "the reference is answered"
          \b(?:is|are|stands?)[ ] (?:\w+[ ])? answered
        | \b(?:we|i),?[ ] (?:\w+,?[ ]){0,2} answer\b            # "we, therefore, answer"
        | \b(?:references?|questions?)[ ]answered
        | \breference\b [^.;]{0,40} \breturned
        | \banswers?[ ]to[ ] (?:\w+[ ]){1,3}? questions?\b [^.;]{0,60}  # "our answer to the
          \b(?:affirmative | negative | favour | as[ ]follows)          # question is negative"
        | \b(?:petition|appeal|application|suit)s?[ ] (?:\w+[ ]){0,3}?  # "the appeal abates"
          (?: abate[sd] | (?:become|rendered)[ ]infructuous
            | (?:is|are|stands?|be)[ ]withdrawn
          )
        """,
        re.VERBOSE,
    ),
    Disposition.DISMISSED: re.compile(
        r"""
          rule[ ] (?:\w+[ ]){0,3} discharged
        | decline[ ]to[ ]interfere
        | deserves?[ ]dismissal
        | \b(?:find|see|is)[ ]no[ ]                             # "we see no reason to interfere"
          (?:merits? | \w+[ ]to[ ]interfere)
        """,
        re.VERBOSE,
    ),
}


@dataclass(frozen=True, slots=True)
class CourtOrder:
    """`rank` is that of the proceeding: 3 for an appeal, 2 for a petition and 1 for a suit.

    `is_specific` is true if the order identifies its proceeding by a number or a party, and
    `clause` is the part of the sentence that states the order.
    """

    disposition: Disposition
    rank: int
    is_specific: bool
    clause: str


def is_conditional(sentence: str) -> bool:
    return bool(_CONDITIONAL_PATTERN.search(sentence))


def parse_orders(sentence: str) -> Iterator[CourtOrder]:
    """Yield the unconditional, present-tense orders, except those on ancillary applications."""
    sentence = sentence.partition("failing which")[0]
    if is_conditional(sentence):
        return
    previous_verb_end = 0
    for verb in _ORDER_VERB_PATTERN.finditer(sentence):
        prefix = sentence[max(verb.start() - 250, 0) : verb.start()]
        suffix = sentence[verb.end() : verb.end() + 60]
        context = sentence[max(previous_verb_end, verb.start() - 90) : verb.end() + 50]
        previous_verb_end = verb.end()
        disposition = next(
            value for stem, value in _DISPOSITION_BY_VERB.items() if verb[0].startswith(stem)
        )
        if not _NON_OPERATIVE_PREFIX_PATTERN.search(prefix) and (
            rank := _get_order_rank(verb, disposition, prefix, suffix)
        ):
            if disposition is Disposition.ALLOWED and _PARTIAL_PATTERN.search(context):
                disposition = Disposition.PARTLY_ALLOWED
            yield CourtOrder(
                disposition,
                rank,
                bool(_SPECIFIC_PROCEEDING_PATTERN.search(context)),
                _CLAUSE_BOUNDARY_PATTERN.split(prefix)[-1]
                + _CLAUSE_END_PATTERN.split(sentence[verb.start() : verb.end() + 120])[0],
            )


def infer_disposition(sentences: list[str]) -> tuple[Disposition, int] | None:
    """Return the highest-priority implied disposition and its index in `sentences`, or None."""
    for disposition, pattern in _IMPLICIT_PATTERN_BY_DISPOSITION.items():
        for index, sentence in enumerate(sentences):
            if (match := pattern.search(sentence)) and not (
                is_conditional(sentence)
                or _INTERIM_PATTERN.search(sentence)
                or _SUBMISSION_PATTERN.search(sentence, 0, match.start())
                or " not " in sentence[max(match.start() - 25, 0) : match.end()]
            ):
                return disposition, index
    return None


def find_proceeding_ranks(text: str) -> list[int]:
    """Return the rank of each proceeding that `text` names. An ancillary one has rank 0."""
    return [_RANK_BY_GROUP[match.lastgroup or ""] for match in _PROCEEDING_PATTERN.finditer(text)]


def _get_order_rank(verb: re.Match[str], disposition: Disposition, prefix: str, suffix: str) -> int:
    """Return the rank of the proceeding that `verb` disposes of, or 0 if there is none.

    `prefix` and `suffix` are the text before and after `verb`.
    """
    # In "we hold so and dismissed this appeal", the past tense is an error for the present.
    is_tense_error = verb["passive"] and (
        (suffix.startswith(" this ") and prefix.endswith(" and "))
        or prefix.endswith("we have accordingly ")
    )
    if verb["active"] or is_tense_error:
        pronoun = _PRONOUN_PATTERN.match(suffix)
        # "We allow the tenant to stay" and "we accept the apology" dispose of no proceeding.
        has_other_object = _PERMISSION_PATTERN.match(suffix) or not (
            pronoun or find_proceeding_ranks(suffix[:45])
        )
        if (
            disposition is Disposition.ALLOWED and has_other_object
        ) or not _COURT_SUBJECT_PATTERN.search(prefix):
            return 0
        ranks = find_proceeding_ranks(prefix)[-1:] if pronoun else find_proceeding_ranks(suffix)
        return next(iter(ranks), 0)
    if verb["passive"] and (
        (disposition is not Disposition.REMANDED and _OTHER_OBJECT_PATTERN.match(suffix))
        or not _PRESENT_TENSE_PREFIX_PATTERN.search(prefix)
    ):
        return 0
    if introduction := _INTRODUCTORY_PHRASE_PATTERN.match(prefix):
        prefix = prefix[introduction.end() :]
    last_clause = _CLAUSE_BOUNDARY_PATTERN.split(prefix)[-1]
    # In "the petition and the pending application are disposed of", "and" joins two subjects.
    has_joint_subject = prefix.count(" are ") == 1 and not _FINITE_VERB_PATTERN.search(prefix)
    ranks = find_proceeding_ranks(
        prefix if has_joint_subject else last_clause
    ) or find_proceeding_ranks(prefix)
    if not ranks:
        is_weak_verb = not verb["passive"] or verb[0] in ("accepted", "closed")
        if is_weak_verb or _OTHER_SUBJECT_PATTERN.search(prefix):
            return 0
        # Without a pronoun, a short subject is an unknown abbreviation.
        return UNNAMED_RANK if _PRONOUN_SUBJECT_PATTERN.search(prefix) else int(len(prefix) < 45)
    if ranks[-1] or _CONJUNCTION_PATTERN.search(prefix):
        return max(ranks) if ranks[0] or ranks[-1] > 1 else 0
    return 0
