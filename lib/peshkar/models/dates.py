"""Favour the label DATE for words that spell a complete calendar date.

The entity corpus leaves some dates unlabelled, so a model is often only about half sure of one. A
date that the model firmly places outside any entity, or inside another, keeps that tag.
"""

import re

import numpy as np

from peshkar.annotations import TAGS
from peshkar.legal.years import YEAR
from peshkar.models.arrays import FloatArray
from peshkar.models.words import Words

# Added to the log-probability of each word's DATE tag.
DATE_EMISSION_BONUS = 1.0
_BEGIN_TAG, _INSIDE_TAG = TAGS.index("B-DATE"), TAGS.index("I-DATE")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
DAY_AND_MONTH_PATTERN = re.compile(
    rf"""
    (?<!\w)
    (?:
        {_DAY} \s{{1,3}} {_MONTH} ,? \s{{1,3}}              # "12th January, "
      | {_MONTH} \s{{1,3}} {_DAY} ,? \s{{1,3}}              # "January 12, "
      | [0-3]?\d [./-] [01]?\d [./-]                        # "12.01."
    )
    \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
MAX_DAY_AND_MONTH_CHARACTERS = 21
# Searching for years first is many times faster than trying the whole pattern at each offset.
YEAR_PATTERN = re.compile(rf"{YEAR}\b")


def favour_dates(emissions: FloatArray, words: Words) -> FloatArray:
    """Return a copy of `emissions` (W, 29) with the bonus added."""
    spans = [
        (match.start(), year.end())
        for year in YEAR_PATTERN.finditer(words.text)
        if (
            match := DAY_AND_MONTH_PATTERN.search(
                words.text, max(year.start() - MAX_DAY_AND_MONTH_CHARACTERS, 0), year.start()
            )
        )
    ]
    emissions = emissions.copy()
    for start, end in words.get_word_ranges(np.array(spans, np.int64).reshape(-1, 2)).tolist():
        emissions[start, _BEGIN_TAG] += DATE_EMISSION_BONUS
        emissions[start + 1 : end, _INSIDE_TAG] += DATE_EMISSION_BONUS
    return emissions
