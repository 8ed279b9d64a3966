"""The words around a party's name: "versus", honorifics and designations.

The string constants are regex fragments that are valid with or without `re.VERBOSE`.
"""

import re

# The honorifics that most often precede a name. Each may be followed by a dot.
COMMON_HONORIFICS = ("Mr", "Mrs", "Ms", "Dr", "Shri", "Sri", "Smt")
# "Mr", "Smt"
COMMON_HONORIFIC = f"(?:{'|'.join(COMMON_HONORIFICS)})"
# "Appellants", "Plaintiff": the side that moved the court. Lower case.
PETITIONER_DESIGNATION = (
    r"(?:appell?ants?|petitioners?|applicants?|plaintiffs?|complainants?|revisionists?|claimants?)"
)
# "Respondents", "Opposite Party": the other side. Lower case.
RESPONDENT_DESIGNATION = (
    r"(?:respondents?|defendants?|opp(?:osite\s+|\.\s?)part(?:y|ies)|non[\s-]?applicants?"
    r"|opponents?)"
)
# "vs" in "Dhote vs Velkar", without its dot.
VERSUS_WORD = r"(?:v|vs|versus)"
# The separator in the normal form of a case name: "Dhote v. Velkar".
CASE_NAME_SEPARATOR = " v. "

# Everything before a name that is not part of it. Always matches, possibly with zero length.
HONORIFIC_PREFIX_PATTERN = re.compile(
    rf"""
    (?:\d{{1,2}}[.)]\s*)?                                   # list number: "2. "
    (?:
        (?:
            {COMMON_HONORIFIC} | miss | prof | late | adv | advs
          | shree | sh | smti | srimati | kum | kumari | thiru | tmt
          | the | hon(?:\W{{0,2}}ble|(?=\.)) | honou?rable    # "The Hon'ble Mr. Justice "
          | chief\s+justice | justice
          | m/s | messrs                                    # "M/s. "
        )
        \b [.\s]+ (?=\w)
    )*
    """,
    re.IGNORECASE | re.VERBOSE,
)
VERSUS_PATTERN = re.compile(
    r"""
    \s [-/]{0,2}
    (?i:versus | v/s\.? | vs?\. | vs | v(?=\s))             # " Versus", " V.", " -vs-"
    [-/]{0,2}
  | (?<=[a-z.]) [vV]s\.                                     # no space: "DhoteVs. Velkar"
    """,
    re.VERBOSE,
)
# Excludes a capital "V.", which can also be an initial.
_UNAMBIGUOUS_VERSUS_PATTERN = re.compile(
    r"""
    \s [-/]{0,2}
    (?: (?i:versus | v/s\.? | vs\.?) | v\.? )               # " Versus", " v.", " -Vs-"
    [-/]{0,2} (?![a-z])
    """,
    re.VERBOSE,
)
VERSUS_LINE_PATTERN = re.compile(
    r"""
    ^\W{0,80}+
    (?:v[ ]?e[ ]?r[ ]?s[ ]?u[ ]?s | vs? | v/s)    # "V E R S U S" or "-Vs-", alone on a line
    \W{0,80}?$
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def split_case_name(case_name: str) -> tuple[str, str] | None:
    """Return the text before and after "versus" in `case_name`, or None if it has none."""
    versus = _UNAMBIGUOUS_VERSUS_PATTERN.search(case_name) or VERSUS_PATTERN.search(case_name)
    return (case_name[: versus.start()], case_name[versus.end() :]) if versus else None
