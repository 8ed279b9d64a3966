"""An Annotator in the child of a fork, as under gunicorn or multiprocessing."""

import subprocess
import sys

from tests.support.corpora import ROOT

# It runs in its own interpreter, so that the test runner's threads are not forked.
FORK_CODE = """
import os, signal, sys
from threading import Thread
from peshkar.pipeline import Annotator
from tests.support.judgments import TEXT

def create_annotator():
    return Annotator("tests/fixtures/bundles/format2", device="cpu", threads=2)

annotator = create_annotator()
expected = create_annotator().annotate(TEXT)  # This one's runtime is released before the fork.
assert annotator.annotate(TEXT) == expected
busy_thread = Thread(target=annotator.annotate, args=[TEXT * 4])
busy_thread.start()
if not (child_pid := os.fork()):
    signal.alarm(60)
    os.chdir("/")
    assert annotator.annotate(TEXT) == expected
    os.chdir(sys.argv[1])
    assert create_annotator().annotate(TEXT) == expected
    sys.exit()  # Unlike multiprocessing, gunicorn runs the destructors.
assert os.waitpid(child_pid, 0)[1] == 0
assert annotator.annotate(TEXT) == expected
"""


def test_annotator_used_before_fork_returns_same_result_in_child():
    subprocess.run([sys.executable, "-c", FORK_CODE, ROOT], cwd=ROOT, check=True)
