from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import replace

import pytest

from peshkar.annotations.predictions import Passage
from peshkar.errors import PeshkarError, SetupError, UnavailableError
from peshkar.models.bundle import Bundle, open_bundle
from peshkar.models.ensemble import Ensemble
from peshkar.models.member import Runtime
from peshkar.triton.backend.tensors import PROBE_PASSAGE
from peshkar.triton.engine import MAX_IN_FLIGHT_REQUESTS, TritonEngine
from tests.support.corpora import EXAMPLE
from tests.support.services import find_free_port, wait_until
from tests.support.triton import get_listen_addresses, make_busy_condition, write_modified_bundle

TEXT = EXAMPLE.read_text("utf-8")
SLOW = Passage(TEXT * 20)
PASSAGES = [
    Passage(TEXT),
    Passage(TEXT[:900], roles=False),
    Passage(TEXT[:900], entities=False),
    Passage(TEXT[:900], entities=False, sentences=((0, 80), (82, 700))),
    Passage("\ufeffन्यायालय 😀\r\n\x00Section 302 applies."),
    Passage("Dismissed"),
    Passage(""),
    Passage(" \n ", sentences=((0, 2),)),
    Passage("No spans are requested.", sentences=()),
]


@pytest.mark.parametrize("model", ["fast", "accurate"])
def test_engine_returns_same_predictions_as_local_ensemble(triton, model):
    bundle = open_bundle(model)
    with closing(TritonEngine(triton.address, bundle)) as engine:
        assert engine.annotate(PASSAGES) == Ensemble(bundle, Runtime()).annotate(PASSAGES)
        assert engine.annotate([]) == []


def test_engine_completes_call_with_more_passages_than_in_flight_limit(engine):
    assert (
        engine.annotate([PROBE_PASSAGE] * 2 * MAX_IN_FLIGHT_REQUESTS)
        == engine.annotate([PROBE_PASSAGE]) * 2 * MAX_IN_FLIGHT_REQUESTS
    )


def test_invalid_request_does_not_fail_other_requests_in_batch(triton, engine):
    expected, member = engine.annotate([PROBE_PASSAGE]), triton.find_model_process("fast.0.")
    bad = Passage("Wrong spans.", sentences=(("first", "last"),))

    def has_shared_batch():
        pairs, busy = triton.count_batches().get(2, 0), make_busy_condition(member)
        with ThreadPoolExecutor(3) as threads:
            # While the only instance is busy, the next two requests queue and form one batch.
            threads.submit(engine.annotate, [SLOW])
            wait_until(busy, interval=0.01)
            failed, good = (
                threads.submit(engine.annotate, [passage]) for passage in (bad, PROBE_PASSAGE)
            )
        assert good.result() == expected
        assert type(failed.exception()) is PeshkarError
        return triton.count_batches().get(2, 0) > pairs

    wait_until(has_shared_batch)


def test_engine_raises_unavailable_after_deadline(triton):
    engine = TritonEngine(triton.address, open_bundle("fast"), timeout=0.001)
    with closing(engine), pytest.raises(UnavailableError, match="Deadline"):
        engine.annotate([Passage(TEXT * 3)])


def test_engine_raises_setup_error_for_other_version_on_first_call(triton, tmp_path):
    bundle = write_modified_bundle(tmp_path / "other")
    engine = TritonEngine(triton.address, bundle)
    with closing(engine), pytest.raises(SetupError, match=f"not {bundle.version}"):
        engine.annotate([PROBE_PASSAGE])


def test_engine_raises_unavailable_for_unloaded_model(triton):
    fast = open_bundle("fast")
    engine = TritonEngine(
        triton.address, Bundle(fast.directory, replace(fast.manifest, name="own"))
    )
    with closing(engine), pytest.raises(UnavailableError, match="unknown model"):
        engine.annotate([PROBE_PASSAGE])


def test_engine_raises_unavailable_without_server():
    engine = TritonEngine(f"127.0.0.1:{find_free_port()}", open_bundle("fast"))
    with closing(engine), pytest.raises(UnavailableError):
        engine.annotate([PROBE_PASSAGE])


def test_engine_raises_unavailable_after_close(engine):
    engine.close()
    with pytest.raises(UnavailableError, match="closed"):
        engine.annotate([PROBE_PASSAGE])


def test_server_listens_only_on_one_loopback_port(triton):
    sockets = get_listen_addresses(triton.find_server())
    assert {f"{ip.removeprefix('::ffff:')}:{port}" for ip, port in sockets} == {triton.address}


def test_member_shared_by_two_bundles_has_one_process(triton):
    bundles = [open_bundle("fast"), open_bundle("accurate")]
    directories = [
        bundle.get_member_directory(spec) for bundle in bundles for spec in bundle.manifest.members
    ]
    assert len(set(directories)) < len(directories)
    assert len(triton.find_server().children()) == len(set(directories)) + len(bundles)
