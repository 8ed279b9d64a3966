"""The forms of a case number: a case type, one or more serial numbers and a year."""

import re

# The first two digits of a year: "20" in "2011".
_CENTURY = r"(?:19|20)"
# "190" in "Criminal Appeal No. 190 of 2011"
_SERIAL_NUMBER = r"\d{1,6}"

# A case number anywhere in a running header whose whitespace is normalised.
RUNNING_HEADER_CASE_NUMBER_PATTERN = re.compile(
    rf"""
    \b[A-Z][A-Za-z.()&@/ ]{{1,60}}? [ .-]?                  # "W.P.(C) ", "WP-"
    {_SERIAL_NUMBER} (?:[ ]?[-,&][ ]? {_SERIAL_NUMBER}){{0,4}}      # "6235", "190 & 191"
    (?:[ ]?/[ ]? | [ ](?:of|OF)[ ] | [-.]) {_CENTURY}?\d\d\b        # "/2023", " of 2011", "-19"
    (?:
        (?:,|[ ]&|[ ]and)[ ]                                # " & CM APPL. 2451/2023"
        [A-Z. ]{{0,12}} {_SERIAL_NUMBER}/\d{{4}}
    ){{0,9}}
    """,
    re.VERBOSE,
)
# Case types of recent judgments. Training samples them by index.
CASE_TYPES = (
    "Diary",
    "SLP (C) Diary",
    "Civil Appeal Diary",
    "W.P.(C)",
    "W.P.(Crl.)",
    "SLP(Crl.)",
    "Transfer Petition (Civil)",
    "Review Petition (C)",
    "Contempt Petition (C)",
    "Curative Petition",
    "Miscellaneous Application",
    "I.A.",
    "CS(COMM)",
    "CS(OS)",
    "O.M.P. (COMM)",
    "ARB.P.",
    "FAO(OS)",
    "RFA",
    "RSA",
    "LPA",
    "CRL.M.C.",
    "CRL.REV.P.",
    "CRM-M",
    "CWP",
    "CM APPL.",
    "Bail Application",
    "MAC.APP.",
    "M.C.O.P.",
    "Company Appeal (AT)",
    "CP (IB)",
    "O.A.",
    "Execution Petition",
    "Consumer Complaint",
    "Reference Case",
    "Sessions Trial",
    "Writ-C",
    "Tax Appeal",
)
