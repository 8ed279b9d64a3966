import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from peshkar.models.bundle import open_bundle
from peshkar.models.joint.features import Tokens, WordPieceTokenizer
from peshkar.models.joint.windows import split_into_windows
from peshkar.models.words import split_words
from tests.support.judgments import TEXT, UNUSUAL_CHARACTERS

FAST = open_bundle("fast")
TOKENIZER_PATH = FAST.get_member_directory(FAST.manifest.members[0]) / "tokenizer.json"


@pytest.mark.parametrize(
    ("text", "expected_words", "expected_separators"),
    [
        ("Rs.4,500 u/s 120B", "Rs . 4 , 500 u / s 120 B", "1000010010"),
        ("a\nb\r\nc\rd\r\n\r\ne\u00a0f", "a b c d e f", "122231"),
        ("\ufeffcom\u00adpany\x00", "com\u00adpany", "1"),
        ("x ---------- y", "x - - - y", "11001"),
        (" \u200b\n", "", ""),
    ],
)
def test_split_words_returns_words_and_separator_types(text, expected_words, expected_separators):
    words = split_words(text)
    assert words.get_strings() == expected_words.split()
    assert "".join(map(str, words.separator_type)) == expected_separators


def test_tokenising_each_word_matches_tokenising_the_complete_text():
    text = UNUSUAL_CHARACTERS + TEXT + "[CLS] =========== naïve"
    reference = Tokenizer.from_file(str(TOKENIZER_PATH))
    reference.encode_special_tokens = True
    expected = reference.encode(text, add_special_tokens=False).ids
    assert WordPieceTokenizer(TOKENIZER_PATH)(split_words(text)).ids.tolist() == expected


def make_windows(ids, context_tokens=16):
    """Treat each token as a word, and store its index in the text as its type."""
    tokens = Tokens(ids, np.arange(len(ids)), np.arange(len(ids)))
    return split_into_windows(
        tokens, window_tokens=256, context_tokens=context_tokens, cls_token_id=1, sep_token_id=2
    )


@given(st.integers(1, 4000), st.integers(0, 40), st.integers(1, 3000))
def test_windows_score_each_token_once_with_context(token_count, context_tokens, vocabulary_size):
    ids = np.random.default_rng(token_count).integers(vocabulary_size, size=token_count)
    windows = make_windows(ids, context_tokens)
    scored_indices = [window.types[window.first_token_indices] for window in windows]
    assert np.concatenate(scored_indices).tolist() == list(range(token_count))
    for window, indices in zip(windows, scored_indices, strict=True):
        assert len(window.ids) <= 256
        assert window.types[1] <= max(indices[0] - context_tokens, 0)
        assert window.types[-2] >= min(indices[-1] + context_tokens, token_count - 1)


def test_most_windows_are_unchanged_when_a_prefix_is_removed():
    ids = np.random.default_rng(0).integers(3000, size=9000)
    text_windows = {window.ids.tobytes() for window in make_windows(ids)}
    suffix_windows = {window.ids.tobytes() for window in make_windows(ids[1234:])}
    assert len(suffix_windows & text_windows) > 0.7 * len(suffix_windows)
