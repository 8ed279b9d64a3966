"""Measure what a small fine-tune forgets: python -m benchmarks.finetune [FINETUNE OPTION...]

Four judgments are labelled by `fast`, and ten of the labels are changed by rule. The recipe then
prints how many of those it has not learnt, and the dev scores before and after.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks import inputs
from peshkar.pipeline import Annotator
from tests.support.corpora import DATA
from tests.support.services import PESHKAR
from tests.training.synthetic_corpus import make_span, make_task

JUDGMENT_COUNT, MAX_CHARACTERS = 4, 12_000
# One role is corrected in each judgment, and these six corrections go to the judgments in turn.
ENTITY_CORRECTIONS = ("add", "delete", "relabel") * 2


def correct_labels(document, entity_corrections, rng):
    """Return the document's spans as (start, end, label), with the corrections made."""
    roles = [(sentence.start, sentence.end, sentence.role) for sentence in document.sentences]
    uncertain = sorted(document.sentences, key=lambda sentence: sentence.confidence)
    sentence = rng.choice(uncertain[: len(uncertain) // 2])
    roles[document.sentences.index(sentence)] = sentence.start, sentence.end, sentence.runner_up
    by_confidence = sorted(document.entities, key=lambda entity: entity.confidence)
    entities = [(entity.start, entity.end, entity.label) for entity in by_confidence]
    for correction in entity_corrections:
        if correction == "add":
            entities.append((*rng.choice(find_unlabelled_names(document)), "ORG"))
            continue
        start, end, label = entities.pop(rng.randrange(len(entities) // 4))
        if correction == "relabel":
            entities.append((start, end, "GPE" if label == "ORG" else "ORG"))
    return roles + entities


def find_unlabelled_names(document):
    """Return the spans of capitalised words in mid-sentence, outside entities, that occur once."""
    return [
        match.span()
        for match in re.finditer(r"(?<=[a-z] )[A-Z][a-z]{3,}\b", document.text)
        if document.text.count(match[0]) == 1
        and not any(entity.start <= match.start() < entity.end for entity in document.entities)
    ]


def write_corrections(path, model="fast"):
    annotator, rng, tasks = Annotator(model), Random(0), []
    texts = [text for text in inputs.get_random_texts() if len(text) <= MAX_CHARACTERS]
    for index, text in enumerate(texts[:JUDGMENT_COUNT]):
        document = annotator.annotate(text, record=False)
        spans = correct_labels(document, ENTITY_CORRECTIONS[index::JUDGMENT_COUNT], rng)
        tasks.append(make_task(text, [make_span(text, *span) for span in spans], index))
    path.write_text(json.dumps(tasks))


def main():
    dev_paths = DATA / "roles" / "dev.json", *sorted(DATA.glob("entities/dev_*.json"))
    with TemporaryDirectory() as directory:
        write_corrections(path := Path(directory, "corrections.json"))
        options = *(f"--validation={path}" for path in dev_paths), f"--out={directory}/model"
        subprocess.run([PESHKAR, "train", "finetune", path, *options, *sys.argv[1:]], check=True)


if __name__ == "__main__":
    main()
