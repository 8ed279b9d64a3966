"""Labels stay aligned with their words through slicing, concatenation and augmentation."""

import lzma
from dataclasses import replace

import numpy as np
import pytest
import torch

from peshkar.annotations import ROLES, TAGS, Label, Role
from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import LabelledSpan, Sample, read_corpus
from peshkar.training.data.augmentation import (
    convert_to_lower_case,
    convert_to_title_case,
    convert_to_upper_case,
    randomise_layout,
)
from peshkar.training.data.crops import CropSampler, crop_example
from peshkar.training.data.examples import build_examples, concatenate_tags, join_examples
from peshkar.training.data.mentions import MentionReplacer
from peshkar.training.data.snippets import SnippetSampler
from peshkar.training.data.texts import read_texts, truncate_middle
from peshkar.training.joint.losses import compute_sentence_start_loss, compute_tag_loss

PARTLY_LABELLED = Sample(
    "Arvan Teloo sued. Nobody read this. He lost.",
    (LabelledSpan(0, 17, Role.FAC), LabelledSpan(36, 44, Role.RPC)),
    (LabelledSpan(0, 11, Label.PETITIONER),),
    frozenset({"roles", "entities"}),
)


@pytest.fixture(scope="module")
def examples(input_paths):
    return build_examples(read_corpus(input_paths["dev"]))


def get_tagged_words(example):
    pairs = zip(example.words.get_strings(), example.tags.ids[:, 0], strict=True)
    return [(word.lower(), TAGS[tag_id]) for word, tag_id in pairs]


def get_labelled_sentences(example):
    words, targets = example.words.get_strings(), example.sentences
    pairs = zip(targets.word_ranges, targets.role_probabilities.argmax(1), strict=True)
    return {(*words[start:end], role) for (start, end), role in pairs}


def make_entity_sample(text, *spans):
    entities = tuple(LabelledSpan(*span) for span in spans)
    return Sample(text, entities=entities, tasks=frozenset({"entities"}))


def test_build_examples_converts_spans_to_tags_and_sentences():
    (example,) = build_examples([PARTLY_LABELLED])
    role_indices = example.sentences.role_probabilities.argmax(1)
    assert [tag for _, tag in get_tagged_words(example)[:3]] == [
        "B-PETITIONER",
        "I-PETITIONER",
        "O",
    ]
    assert example.sentences.word_ranges.tolist() == [[0, 4], [4, 8], [8, 11]]
    assert [ROLES[index] for index in role_indices[::2]] == ["FAC", "RPC"]


def test_losses_ignore_unlabelled_words():
    roles_only = Sample(PARTLY_LABELLED.text, PARTLY_LABELLED.roles, tasks=frozenset({"roles"}))
    (example,) = build_examples([roles_only])
    assert not example.sentences.role_probabilities[1].any()
    assert compute_tag_loss(torch.randn(11, len(TAGS)), concatenate_tags([example])) == 0
    logits = torch.zeros(11, requires_grad=True)
    compute_sentence_start_loss(logits, [example.sentences]).backward()
    assert (logits.grad != 0).tolist() == [True] * 4 + [False] * 4 + [True] * 3


@pytest.mark.parametrize("seed", range(8))
def test_crop_example_returns_complete_sentences_with_their_labels(examples, seed):
    crop = crop_example(examples[seed], 25, np.random.default_rng(seed))
    assert 0 < len(crop) <= 25
    assert get_labelled_sentences(crop) <= get_labelled_sentences(examples[seed])
    assert set(get_tagged_words(crop)) <= set(get_tagged_words(examples[seed]))


@pytest.mark.parametrize("seed", range(8))
def test_join_and_augmentation_keep_tags_aligned(examples, seed):
    rng = np.random.default_rng(seed)
    joined = join_examples(examples, rng)
    expected = [pair for example in examples for pair in get_tagged_words(example)]
    assert get_tagged_words(joined) == expected
    for augmented in (
        randomise_layout(joined, rng),
        convert_to_title_case(convert_to_upper_case(joined)),
        convert_to_lower_case(joined),
    ):
        assert get_tagged_words(augmented) == expected
        assert np.array_equal(augmented.words.separator_type > 0, joined.words.separator_type > 0)


def test_case_conversion_with_length_changing_letters_keeps_offsets():
    (example,) = build_examples([make_entity_sample("İlker of Straße in Belgarh")])
    upper_case_words = convert_to_upper_case(example).words.get_strings()
    assert upper_case_words == ["İLKER", "of", "Straße", "in", "BELGARH"]
    assert convert_to_lower_case(example).words.get_strings()[-1].lower() == "belgarh"


@pytest.mark.parametrize(
    "make_sampler", [CropSampler, SnippetSampler.from_snippets, SnippetSampler.from_judgments]
)
def test_sampler_returns_about_requested_word_count(examples, make_sampler):
    sampled = make_sampler(examples).sample_examples(2000, np.random.default_rng(0))
    assert 2000 <= sum(map(len, sampled)) <= 2500


def test_build_epoch_includes_each_snippet_once(examples):
    snippets = [
        example.slice_words(start, end)
        for example in examples
        for start, end in example.sentences.word_ranges
    ]
    batches = SnippetSampler.from_snippets(snippets).build_epoch(100, np.random.default_rng(0))
    actual = [pair for batch in batches for example in batch for pair in get_tagged_words(example)]
    expected = [pair for example in examples for pair in get_tagged_words(example)]
    assert sorted(actual) == sorted(expected)
    assert len(batches) >= len(actual) // 100 - 1


def test_snippets_from_judgment_are_header_and_sentences_with_entities():
    text = "High Court. Teloo sued. He lost."
    roles = (0, 11, Role.PREAMBLE), (12, 23, Role.FAC), (24, 32, Role.RPC)
    entities = (0, 10, Label.COURT), (12, 17, Label.PETITIONER)
    labels = (tuple(LabelledSpan(*span) for span in spans) for spans in (roles, entities))
    judgments = build_examples([Sample(text, *labels, PARTLY_LABELLED.tasks)])
    sampler = SnippetSampler.from_judgments(judgments)
    assert [header.to_example().words.text for header in sampler.headers] == ["High Court."]
    assert [sentence.to_example().words.text for sentence in sampler.sentences] == ["Teloo sued."]


def test_replace_mentions_keeps_labels_and_context():
    sample = make_entity_sample(
        "See CWP 12/2001,\nDelhi", (4, 15, Label.CASE_NUMBER), (17, 22, Label.GPE)
    )
    replacer = MentionReplacer([make_entity_sample("Navi Belgarh", (0, 12, Label.GPE))])
    (example,), rng = build_examples([sample]), np.random.default_rng(0)
    case_numbers, locations = set(), set()
    for _ in range(60):
        replaced = replacer.replace_mentions(example, rng, synthetic_scale=5)
        words, tags = zip(*get_tagged_words(replaced), strict=True)
        comma_index = tags.index("B-GPE") - 1
        assert tags[:comma_index] == ("O", "B-CASE_NUMBER", *["I-CASE_NUMBER"] * (comma_index - 2))
        assert (words[0], words[comma_index], tags[comma_index]) == ("see", ",", "O")
        separator_types = replaced.words.separator_type[[1, comma_index, comma_index + 1]]
        assert separator_types.tolist() == [1, 0, 2]
        case_numbers.add(words[1:comma_index])
        locations.add(words[comma_index + 1 :])
    assert len(case_numbers) > 40
    assert locations == {("delhi",), ("navi", "belgarh")}


def test_replace_mentions_skips_low_confidence_mention():
    (example,) = build_examples([make_entity_sample("CWP 12/2001", (0, 11, Label.CASE_NUMBER))])
    tags = replace(example.tags, probabilities=example.tags.probabilities * 0.6)
    example, rng = replace(example, tags=tags), np.random.default_rng(0)
    assert MentionReplacer([]).replace_mentions(example, rng, synthetic_scale=100) is example


def test_truncate_middle_keeps_complete_sentences_at_both_ends():
    text = " ".join(f"Fact {number} holds." for number in range(10, 100))
    assert truncate_middle(text, 60) == "Fact 10 holds. Fact 11 holds. Fact 99 holds."
    assert truncate_middle(text, None) == truncate_middle(text, len(text)) == text
    assert len(truncate_middle("x" * 100, 60)) == 60


def test_read_texts_decompresses_xz_and_reports_truncated_file(tmp_path):
    path = tmp_path / "texts.jsonl.xz"
    path.write_bytes(lzma.compress(b'{"text": "a"}\n\n{"text": "b"}\n{"text": "a"}\n'))
    assert read_texts([path]) == ["a", "b"]
    path.write_bytes(path.read_bytes()[:30])
    with pytest.raises(InvalidInputError, match=r"cannot read .*texts\.jsonl\.xz"):
        read_texts([path])
