"""The baselines' layers and encoders, compared with torch and transformers."""

from itertools import product

import numpy as np
import pytest
import torch
from torch import nn

from peshkar.models.baselines.crf import TrainableCrf
from peshkar.models.baselines.encoder import Encoder, average_over_windows
from peshkar.models.baselines.layers import BiLstm, average_ranges
from peshkar.models.baselines.sentence_classifier import SentenceClassifier, SentenceNetworkConfig
from peshkar.models.words import split_words
from tests.training.synthetic_corpus import generate_texts

SHORT_TEXT, LONG_TEXT = "We think", "The trial court at Belgarh convicted the accused"
JUDGMENT_WORDS = split_words(" ".join(generate_texts(seed=9, count=3)))


@pytest.fixture(scope="module", params=["bert", "roberta", "xlnet"])
def encoder(request, input_paths):
    return Encoder.from_pretrained(str(input_paths[request.param])).eval()


def get_token_ids(encoder, text):
    return encoder.word_tokenizer.tokenize_words(split_words(text)).ids


@pytest.mark.parametrize(
    "text_tuples",
    [[(SHORT_TEXT,), (LONG_TEXT,)], [(SHORT_TEXT, SHORT_TEXT), (LONG_TEXT, SHORT_TEXT)]],
)
@torch.no_grad()
def test_encoder_matches_transformers_with_left_or_right_padding(encoder, text_tuples):
    tokenizer, model_type = encoder.tokenizer, encoder.model.config.model_type
    columns = [[f" {text}" for text in column] for column in zip(*text_tuples, strict=True)]
    batch = tokenizer(*columns, padding=True, return_tensors="pt", return_token_type_ids=True)
    assert batch.attention_mask[0, 0 if model_type == "xlnet" else -1] == 0
    if model_type == "roberta":
        del batch["token_type_ids"]
    expected_batch = encoder.model(**batch).last_hidden_state
    inputs = [
        encoder.word_tokenizer.build_input(*(get_token_ids(encoder, text) for text in texts))
        for texts in text_tuples
    ]
    for actual, expected, mask in zip(
        encoder(inputs), expected_batch, batch.attention_mask, strict=True
    ):
        torch.testing.assert_close(actual, expected[mask.bool()], atol=1e-5, rtol=0)
    assert inputs[0].ids[encoder.word_tokenizer.summary_token_index] == tokenizer.cls_token_id


def test_tokenizer_collapses_repeated_whitespace(encoder):
    actual = get_token_ids(encoder, "We \t   think\r\n\n  that")
    assert np.array_equal(actual, get_token_ids(encoder, "We think that"))


def test_tokenizer_emits_token_for_each_word_with_unknown_characters(encoder):
    words = split_words("न्याय ́ ⚖️ [SEP] <s> �")
    first_token_indices = encoder.word_tokenizer.tokenize_words(words).first_token_indices
    assert len(first_token_indices) == len(words) + 1
    assert (np.diff(first_token_indices) > 0).all()


@pytest.mark.parametrize(("context_tokens", "windows_per_word"), [(None, 2), (3, 1)])
def test_windows_cover_first_token_of_each_word(encoder, context_tokens, windows_per_word):
    tokens = encoder.word_tokenizer.tokenize_words(JUDGMENT_WORDS)
    windows = encoder.word_tokenizer.build_windows(tokens, 24, context_tokens)
    assert all(len(window.encoder_input.ids) == 24 for window in windows)
    selected_ids = [
        torch.tensor(window.encoder_input.ids[window.first_token_indices, None])
        for window in windows
    ]
    expected_ids = tokens.ids[tokens.first_token_indices[:-1]].tolist()
    assert average_over_windows(selected_ids, windows)[:, 0].tolist() == expected_ids
    assert round(sum(map(len, selected_ids)) / len(JUDGMENT_WORDS)) == windows_per_word


def test_classifier_with_context_fills_window_from_both_sides(encoder):
    network = SentenceClassifier(encoder, SentenceNetworkConfig(window_tokens=32, use_context=True))
    word_count, tokenizer = len(JUDGMENT_WORDS), encoder.word_tokenizer
    ranges = np.array([[40, 44], [0, 4], [word_count - 4, word_count], [0, word_count]])
    inputs = network.build_inputs(JUDGMENT_WORDS, ranges)
    assert [len(encoder_input.ids) for encoder_input in inputs] == [32] * 4
    tokens = tokenizer.tokenize_words(JUDGMENT_WORDS)
    start, end = tokens.first_token_indices[[40, 44]]
    context_count = tokenizer.get_text_capacity(32, text_count=2) - (end - start)
    left_count = context_count // 2
    context = np.r_[
        tokens.ids[start - left_count : start], tokens.ids[end:][: context_count - left_count]
    ]
    assert np.array_equal(inputs[0].ids, tokenizer.build_input(tokens.ids[start:end], context).ids)


@torch.no_grad()
def test_encoder_accepts_input_of_max_window_tokens(encoder):
    token_count = encoder.word_tokenizer.get_text_capacity(encoder.max_window_tokens)
    (vectors,) = encoder([encoder.word_tokenizer.build_input(np.full(token_count, 9))])
    assert len(vectors) == (1024 if encoder.model.config.model_type == "xlnet" else 64)


@torch.no_grad()
def test_bilstm_on_batch_matches_torch_lstm_on_each_sequence():
    bilstm, reference = BiLstm(4, 3), nn.LSTM(4, 3, bidirectional=True)
    reverse_state = {
        f"{name}_reverse": value for name, value in bilstm.backward_lstm.state_dict().items()
    }
    reference.load_state_dict(bilstm.forward_lstm.state_dict() | reverse_state)
    sequences = [torch.randn(length, 4) for length in (5, 1, 400, 9)]
    expected = [reference(sequence)[0] for sequence in sequences]
    torch.testing.assert_close(bilstm(sequences), expected)


@torch.no_grad()
def test_crf_marginals_equal_sum_over_all_paths():
    crf, emissions = TrainableCrf(3), torch.randn(4, 3)
    crf.chain_crf.transitions.normal_()
    expected = torch.zeros(4, 3)
    for path in map(torch.tensor, product(range(3), repeat=4)):
        expected[torch.arange(4), path] += (-4 * crf.compute_loss([emissions], [path])).exp()
    torch.testing.assert_close(crf.compute_marginals(emissions), expected)


def test_average_ranges_accepts_overlaps_and_gaps():
    means = average_ranges(torch.arange(8.0)[:, None], np.array([[1, 3], [2, 3], [5, 8]]))
    assert means[:, 0].tolist() == [1.5, 2, 6]
