"""The real judgments that the benchmarks annotate."""

from functools import cache
from random import Random

from peshkar.evaluation.corpus import read_corpus
from tests.support.corpora import DATA, read_unlabelled_texts


@cache
def load_dev_samples():
    return read_corpus(DATA / "roles" / "dev.json")


def get_dev_texts():
    return [sample.text for sample in load_dev_samples()]


@cache
def _load_shuffled_texts():
    texts = list(read_unlabelled_texts())
    Random(1).shuffle(texts)
    return texts


def get_warm_up_texts():
    """Return judgments that no benchmark times."""
    return [text[:12_000] for text in _load_shuffled_texts()[-10:]]


def get_random_texts(text_count=80):
    """Return judgments with the corpus's distribution of lengths."""
    return _load_shuffled_texts()[:text_count]


def get_median_length_texts(text_count):
    texts = _load_shuffled_texts()
    median_length = sorted(map(len, texts))[len(texts) // 2]
    return sorted(texts, key=lambda text: abs(len(text) - median_length))[:text_count]


def get_sentences(sentence_count):
    """Return sentences of about the corpus's mean length."""
    sentences = [
        sample.text[span.start : span.end] for sample in load_dev_samples() for span in sample.roles
    ]
    return [text for text in sentences if 120 <= len(text) <= 200][:sentence_count]


def get_fixed_length_texts(character_count, text_count=1):
    """Concatenate judgments, and split the result into texts of `character_count` characters."""
    text = "\n\n".join(_load_shuffled_texts()[500:1500])
    return [text[index * character_count :][:character_count] for index in range(text_count)]


def list_pdf_paths():
    """Return the English PDFs that have a text layer."""
    paths = sorted((DATA / "judgments" / "pdf").glob("*.pdf"))
    return [path for path in paths if "hindi" not in path.name and "image" not in path.name]
