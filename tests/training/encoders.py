"""Tiny encoders of three architectures, with tokenizers for the synthetic corpus."""

import json
import re

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tests.training.synthetic_corpus import generate_texts

TEXTS = generate_texts(seed=0, count=60)
WORDS = sorted({word for text in TEXTS for word in re.findall(r"\w+|\S", text)})
ENCODER_OPTIONS = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
}


def build_bert(layer_count=1):
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted({word.lower() for word in WORDS}),
    ]
    tokenizer = transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)})
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        max_position_embeddings=64,
        **ENCODER_OPTIONS | {"num_hidden_layers": layer_count},
    )
    return transformers.BertForMaskedLM(config), tokenizer


def build_roberta():
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator([f" {word}" for word in WORDS], trainer)
    model = json.loads(bpe.to_str())["model"]
    merges = [tuple(pair) for pair in model["merges"]]
    tokenizer = transformers.RobertaTokenizer(vocab=model["vocab"], merges=merges)
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=66, type_vocab_size=1, **ENCODER_OPTIONS
    )
    return transformers.RobertaForMaskedLM(config), tokenizer


def build_xlnet():
    special_tokens = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    pieces = [(piece, -1.0) for piece in [*special_tokens, "▁", *(f"▁{word}" for word in WORDS)]]
    tokenizer = transformers.XLNetTokenizer(vocab=pieces)
    config = transformers.XLNetConfig(
        vocab_size=len(tokenizer), d_model=32, n_layer=1, n_head=2, d_inner=64, dropout=0.0
    )
    return transformers.XLNetModel(config), tokenizer


def write_encoders(directory):
    """Save each encoder under `directory`, and return their paths by architecture."""
    builders = {"bert": build_bert, "roberta": build_roberta, "xlnet": build_xlnet}
    builders["two_layer_bert"] = lambda: build_bert(2)
    for name, build_encoder in builders.items():
        torch.manual_seed(0)
        for component in build_encoder():
            component.save_pretrained(directory / name)
    return {name: directory / name for name in builders}
