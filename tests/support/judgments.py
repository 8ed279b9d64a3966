"""Invented judgments of any length, made from the example."""

import random
import re

from tests.support.corpora import EXAMPLE

TEXT = EXAMPLE.read_text("utf-8")
HEADER, BODY = TEXT.split("JUDGMENT\n\n")
PARAGRAPHS = [paragraph.split(". ", 1)[1] for paragraph in BODY.split("\n\n")[:-1]]
UNUSUAL_CHARACTERS = (
    "\ufeffThe deed (बैनामा) for ₹5,00,000 𝐀 😀 was signed on 12.08.2004\r\nat Varanasi.\r\n\r\n"
)


def generate_judgment(character_count, seed=0):
    """A header, then the example's paragraphs in random order with other numbers in them."""
    rng, parts, size = random.Random(seed), [HEADER, "JUDGMENT\n\n"], len(HEADER)
    while size < character_count:
        paragraph = re.sub(
            r"\b\d{3,4}\b", lambda _: str(rng.randint(1950, 2024)), rng.choice(PARAGRAPHS)
        )
        parts.append(f"{len(parts) - 1}. {paragraph}\n\n")
        size += len(parts[-1])
    return "".join(parts)


def split_text(text, size):
    return (text[offset : offset + size] for offset in range(0, len(text), size))
