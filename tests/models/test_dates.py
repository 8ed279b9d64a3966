import numpy as np
import pytest

from peshkar.annotations import TAGS
from peshkar.models.dates import favour_dates
from peshkar.models.words import split_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dated 12 January 2019 in", "12 January 2019"),
        ("on 22nd\nSeptember, 1987.", "22 nd September , 1987"),
        ("on May 4, 2001", "May 4 , 2001"),
        ("dt.28.11.1996 and", "28 . 11 . 1996"),
        ("Act of 1996, and in January 2019", ""),
        ("No. 128/11/1996", ""),
    ],
)
def test_only_the_words_of_a_complete_date_get_the_bonus(text, expected):
    words = split_words(text)
    emissions = favour_dates(np.zeros((len(words), len(TAGS))), words)
    word_indices, tag_ids = emissions.nonzero()
    assert [words.get_strings()[index] for index in word_indices] == expected.split()
    assert [TAGS[tag] for tag in tag_ids] == (["B-DATE"] + ["I-DATE"] * 9)[: len(tag_ids)]
