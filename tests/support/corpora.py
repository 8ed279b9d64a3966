"""The real corpora and judgments, which are not part of the project."""

import json
import lzma
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("PESHKAR_SHARED", ROOT.parent / "shared"))
DATA = SHARED / "data"
EXAMPLE = ROOT / "examples" / "judgment.txt"

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real corpora are absent: set PESHKAR_SHARED to their directory"
)


def load_cases(key):
    """Return the rows of cases.jsonl that have expected values under `key`, as parameters."""
    lines = Path(__file__).with_name("cases.jsonl").read_text("utf-8").split("\n")[:-1]
    rows = map(json.loads, lines)
    return [pytest.param(row, id=row["kind"]) for row in rows if key in row]


def read_unlabelled_texts():
    with lzma.open(DATA / "unlabelled.jsonl.xz", "rt", encoding="utf-8") as lines:
        for line in lines:
            yield json.loads(line)["text"]
