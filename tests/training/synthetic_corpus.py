"""A small synthetic corpus that a tiny encoder can learn in seconds."""

import json
import random
import re

NAMES = ["Arvan Teloo", "Bimla Koshy", "Chandu Varo", "Devki Sarno", "Eshan Pillo", "Farid Moro"]
LOCATIONS = ["Amberpur", "Belgarh", "Chorvad", "Dhanpet"]
ACTS = ["Ferries Act", "Orchards Act", "Canals Act"]
MENTIONS_BY_LABEL = {
    "WITNESS": NAMES,
    "GPE": LOCATIONS,
    "STATUTE": ACTS,
    "PROVISION": [f"Section {number}" for number in range(2, 9)],
}
TEMPLATES_BY_ROLE = {
    "FAC": ["The boat of {WITNESS} sank near {GPE}.", "On that night {WITNESS} walked to {GPE}."],
    "RLC": ["The trial court at {GPE} convicted the accused."],
    "STA": ["{PROVISION} of the {STATUTE} reads as follows."],
    "ANALYSIS": ["We find no reason to doubt {WITNESS}.", "We think that {PROVISION} applies."],
    "RPC": ["The appeal is allowed with costs.", "This petition stands dismissed."],
}


def make_span(text, start, end, label):
    return {"value": {"start": start, "end": end, "text": text[start:end], "labels": [label]}}


def make_task(text, results, number=1):
    return {"id": number, "data": {"text": text}, "annotations": [{"result": results}]}


def generate_labelled_text(rng):
    """Return a text, its role spans and its entity spans. A span is (start, end, label)."""
    text, roles, entities = "", [], []
    for role, templates in TEMPLATES_BY_ROLE.items():
        for _ in range(rng.randint(1, 2)):
            start = len(text)
            for part in re.split("[{}]", rng.choice(templates)):
                fragment = (
                    rng.choice(MENTIONS_BY_LABEL[part]) if part in MENTIONS_BY_LABEL else part
                )
                if part in MENTIONS_BY_LABEL:
                    entities.append((len(text), len(text) + len(fragment), part))
                text += fragment
            roles.append((start, len(text), role))
            text += rng.choice([" ", "  ", "\n\n"])
    return text, roles, entities


def write_corpus(path, *, seed, count=24, roles=True, entities=True, rename=None):
    """Write a Label Studio export. `rename` maps labels to simulate other labelling rules."""
    rng, tasks = random.Random(seed), []
    for number in range(count):
        text, role_spans, entity_spans = generate_labelled_text(rng)
        spans = role_spans * roles + entity_spans * entities
        results = [
            make_span(text, start, end, (rename or {}).get(label, label))
            for start, end, label in spans
        ]
        tasks.append(make_task(text, results, number))
    path.write_text(json.dumps(tasks))
    return path


def generate_texts(seed, count):
    rng = random.Random(seed)
    return [generate_labelled_text(rng)[0] for _ in range(count)]
