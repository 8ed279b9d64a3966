"""Measure the record's CPU time, and its growth with length: python -m benchmarks.record"""

import time
from dataclasses import replace

from benchmarks import inputs
from benchmarks.timing import print_table
from peshkar.pipeline import Annotator
from peshkar.record import build_record

LENGTH_FACTOR = 10


def measure_cpu_seconds(function, arguments):
    """Return the CPU time of calling `function` on each tuple in `arguments`, and the results."""
    started_at = time.process_time()
    results = [function(*call_arguments) for call_arguments in arguments]
    return time.process_time() - started_at, results


def shift_span(span, offset):
    return replace(span, start=span.start + offset, end=span.end + offset)


def concatenate_documents(documents):
    """Return the text and the sentences of one judgment that consists of all `documents`."""
    text, sentences = "", []
    for document in documents:
        for sentence in document.sentences:
            entities = tuple(shift_span(entity, len(text)) for entity in sentence.entities)
            sentences.append(replace(shift_span(sentence, len(text)), entities=entities))
        text += document.text + "\n"
    return text, sentences


def measure_record(name, judgments, model_seconds):
    record_seconds, _ = measure_cpu_seconds(build_record, judgments)
    character_count = sum(len(text) for text, _ in judgments)
    return (
        name,
        character_count / len(judgments),
        1000 * record_seconds / len(judgments),
        1e6 * record_seconds / character_count,
        100 * record_seconds / (record_seconds + model_seconds),
    )


def main():
    annotator = Annotator(device="cpu")
    for text in inputs.get_warm_up_texts()[:2]:
        annotator.annotate(text)
    model_seconds, documents = measure_cpu_seconds(
        lambda text: annotator.annotate(text, record=False),
        [(text,) for text in inputs.get_dev_texts()],
    )
    single = [(document.text, document.sentences) for document in documents]
    concatenated = [
        concatenate_documents(documents[start : start + LENGTH_FACTOR])
        for start in range(0, len(documents), LENGTH_FACTOR)
    ]
    columns = "judgments", "characters", "record, ms", "µs per character", "% of CPU time"
    rows = (
        measure_record("dev", single, model_seconds),
        measure_record(f"{LENGTH_FACTOR} joined", concatenated, model_seconds),
    )
    print_table("The record with `fast`", columns, rows)


if __name__ == "__main__":
    main()
