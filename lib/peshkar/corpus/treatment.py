"""Decide how the court treats a precedent, from the words around each mention.

The patterns run in DuckDB, whose RE2 has no verbose mode and no lookaround. They are matched
against lower-case text with single spaces.
"""


def _join_alternatives(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


# "is", "are, therefore,", "is clearly"
_COPULA = (
    r"(?:is|are|stands?|must be|has to be|would be)"
    r"(?:[ ,]+(?:\w+ly|hereby|therefore|thus|also|quite|too))*[ ,]+"
)
# "decision", "judgments"
_DECISION = r"(?:decision|judge?ment|case|ruling|authorit(?:y|ie)|precedent)s?"
# "the law laid down", "the ratio"
_HOLDING = (
    rf"(?:{_DECISION}|law|ratio|principles?|dictum|view|observations?|pronouncements?|tests?)"
)
# A finite verb, which starts or ends the clause that a mention belongs to.
_VERB = (
    r"\b(?:is|are|was|were|has|have|had|does|do|did|would|will|must|can|cannot|stands?|held|holds|"
    r"observed|applies|apply|covers?|lays|supports?|relates?|related|deals?|dealt|turns?|turned)\b"
)

# Each "after" pattern is anchored at the first verb after the mention. Each "before" pattern must
# have no verb between its end and the mention.
PATTERNS = {
    "verb": _VERB,
    "from_first_verb": f"{_VERB}.*",
    # "is hereby overruled", but not "is overruled by a larger bench"
    "overruled_after": (
        r"^(?:(?:does|do) not lay down [a-z ]{0,30}law,? and )?"
        rf"{_COPULA}over-?ruled(?:[.;,]|$| and | to th)"
    ),
    # "we accordingly overrule the decision in"
    "overruled_before": (
        rf"^.*\bwe(?:[ ,]+(?:\w+ly|hereby|therefore|thus))*[ ,]+"
        rf"over-?rule (?:the )?(?:{_HOLDING}|$)"
    ),
    # "A follows B, which stands overruled" reports what another court did.
    "relative_clause": r"\b(?:which|that|follows?|since|already|now|today)\b",
    # The mention is the authority for the overruling, or something else is overruled.
    "overruling_exception": (
        r"\b(?:objections?|contentions?|pleas?|in (?:the )?(?:view|light) of|following|contrary|"
        r"in conflict|inconsistent|followed|relying|relied|after|because|since|if|whether|unless)\b"
    ),
    "distinguished_after": "^"
    + _join_alternatives(
        # "is clearly distinguishable", "is misplaced", "is of no help"
        rf"{_COPULA}(?:distinguishable|inapplicable|misplaced|misconceived|"
        r"not (?:at all )?(?:applicable|attracted|relevant|apposite|of any)|"
        r"of (?:no|little) (?:help|avail|assistance|relevance|use))",
        # "has no application", "can have no bearing"
        r"(?:has|have|(?:can|would|will) have) no (?:application|bearing|relevance|applicability)",
        # "does not help", "would not be applicable"
        r"(?:(?:does|do|would|will) not|cannot) (?:\w+ly )?(?:apply|help|assist|advance|"
        r"come to the (?:aid|rescue)|be (?:applicable|applied|of any)|have any (?:appl|bearing))",
        # "turned on its own facts", "stands on a different footing"
        r"(?:turns?|turned) on (?:its|their) (?:own|peculiar)|stands? on a different",
        r"can be distinguished",
    ),
    # "the present case is distinguishable from"
    "distinguished_before": r"^.*(?:\b(?:is|are) (?:\w+ly )?distinguishable from|\bwe distinguish)",
    "followed_after": "^"
    + _join_alternatives(
        # "is squarely applicable", "is binding on us"
        rf"{_COPULA}(?:applicable|binding (?:on|upon) (?:us|me|this)|apposite|followed[.,])",
        # "applies to the facts", "covers the present case"
        r"(?:applies|apply|(?:would|will) (?:\w+ly )?apply) (?:\w+ly |with full force )?"
        r"(?:to|on all|here)",
        r"(?:covers?|supports?) (?:the (?:present|issue|point|question)|this|our|my)",
    ),
    "followed_before": "^.*"
    + _join_alternatives(
        # "following the decision in", "in view of the law laid down in"
        # In "the following decisions" the word is an adjective, so it must start a clause.
        r"(?:(?:^|[,;.)] |\b(?:thus|therefore|hence|so|and|by) )following|"
        r"\bapplying|\brelying (?:up)?on|\bin view of|\bin (?:the )?light of|"
        rf"having regard to|keeping in view) (?:the |this |these )?"
        rf"(?:(?:above|said|aforesaid|settled|binding|legal|recent) )*{_HOLDING}",
        # "we are bound by", "I am fortified in this view by"
        r"\b(?:we are|i am) (?:\w+ )?(?:bound by|fortified|supported|in (?:\w+ )?agreement with)",
        # "we respectfully agree with", "we follow"
        r"\b(?:we|i) (?:\w+ly )?(?:agree with|follow|adopt|approve|reaffirm|rely (?:up)?on|"
        r"(?:draw|derive|find) (?:support|strength))",
        # "the issue is squarely covered by"
        r"\b(?:is|are|stands?) (?:\w+ )?(?:covered|concluded) by",
        r"\brespectfully following",
    ),
    # "counsel submits", "it was contended"
    "counsel": (
        r"\b(?:counsel|advocate|solicitor general|attorney general|submit(?:s|ted)|"
        r"contend(?:s|ed)|argue[sd]|urge[sd]|"
        r"according to (?:him|her|them|the (?:appell|petit|resp)))"
    ),
    # The whole sentence reports what a party says.
    "reported_speech": (
        r"\b(?:submit(?:s|ted)?|submission|contend(?:s|ed)?|contention|argu(?:e[sd]?|ment)|"
        r"urge[sd]?|plea|held|holding|observed|stated?|said|according to)\b"
    ),
    # "the High Court, following", "the Tribunal relied"
    "other_court": (
        r"\b(?:high court|tribunal|trial court|single judge|division bench|commission|"
        r"courts? below|authority)\b"
    ),
    # ", the High Court has held", after the mention.
    "other_subject": (
        r"^[^.;]{0,50}?(?:^|[ ,])(?:the|a) (?:learned )?(?:high court|tribunal|trial court|"
        r"single judge|(?:division|full) bench|appellate court)\b|"
        r"^\W*(?:\(supra\)\W*)?(?:observed|held|has held)\b"
    ),
    # "The said decision", at the start of the sentence after a mention.
    "back_reference": (
        r"^(?:\d+\. )?(?:however,? |but |in (?:our|my) (?:\w+ )?(?:view|opinion), )?"
        rf"(?:th(?:at|is|ese|ose)|the (?:said|aforesaid|above)) {_DECISION}\b"
    ),
    # A quick test that selects the mentions to which the other patterns could apply.
    "any_cue": (
        r"(?i)over-?rul|distinguish|appl[iy]|misplaced|misconceived|attracted|relevan|apposite|"
        r"help|avail|assist|bearing|advance|aid|rescue|of any|no use|turn|footing|bind|bound|"
        r"follow|cover|support|rely|view|light|regard|fortified|agree|adopt|approve|reaffirm|"
        r"strength|concluded"
    ),
}
