"""Convert words to the token ids and token types of the joint encoder."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from peshkar.errors import SetupError
from peshkar.models.arrays import IntArray
from peshkar.models.words import Words

# The cache takes about 10 MB, fills within a few minutes, and has a hit rate of 98% on judgments.
MAX_CACHED_WORDS = 25_000
SPECIAL_TOKENS = ("[CLS]", "[SEP]", "[UNK]")


@dataclass(frozen=True, slots=True)
class Tokens:
    """A text's token `ids` and `types` (T,), and the index (W,) of each word's first token.

    A type is `4 * case + Words.separator_type`, which restores what an uncased vocabulary discards.
    `case` is 0 for lower case, 1 if the first letter is a capital, and 2 if the last is one too.
    """

    ids: IntArray
    types: IntArray
    first_token_indices: IntArray


class WordPieceTokenizer:
    """A WordPiece tokenizer that is applied to each word separately, with an LRU cache."""

    def __init__(self, path: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises no more specific class.
            raise SetupError(f"cannot read the tokenizer {path}: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        special_ids = [self._tokenizer.token_to_id(token) for token in SPECIAL_TOKENS]
        if None in special_ids:
            raise SetupError(
                f"{path} must be a WordPiece tokenizer with {', '.join(SPECIAL_TOKENS)}, "
                f"but it has no {SPECIAL_TOKENS[special_ids.index(None)]}"
            )
        self.cls_token_id, self.sep_token_id, self.unknown_token_id = (
            token_id or 0 for token_id in special_ids
        )
        self._encode_word_cached = lru_cache(MAX_CACHED_WORDS)(self._encode_word)

    def __call__(self, words: Words) -> Tokens:
        packed = b"".join(map(self._encode_word_cached, words.get_strings()))
        ids, types, is_first_token = np.frombuffer(packed, np.int32).reshape(-1, 3).T.copy()
        first_token_indices = np.flatnonzero(is_first_token)
        types[first_token_indices] += words.separator_type
        return Tokens(ids, types, first_token_indices)

    def _encode_word(self, word: str) -> bytes:
        """Return a packed int32 triple (id, type, is first token) for each token of `word`."""
        encoding = self._tokenizer.encode(word, add_special_tokens=False)
        pieces = [word[start:end] for start, end in encoding.offsets]
        rows = [
            (token_id, 4 * piece[:1].isupper() * (1 + piece[-1:].isupper()), index == 0)
            for index, (token_id, piece) in enumerate(zip(encoding.ids, pieces, strict=True))
        ]
        return np.array(rows or [(self.unknown_token_id, 0, True)], np.int32).tobytes()
