"""The service must return the same results as the in-process annotator, for every call type."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peshkar.client import AsyncClient, Client
from peshkar.errors import DeadlineError, InvalidInputError
from peshkar.evaluation.corpus import read_corpora
from peshkar.evaluation.measure import evaluate_annotator
from tests.support.cluster import FAST_MODEL_ARGUMENTS
from tests.support.compare import assert_identical, assert_invariants
from tests.support.corpora import DATA, needs_data
from tests.support.judgments import TEXT, UNUSUAL_CHARACTERS, generate_judgment, split_text
from tests.support.services import start_service, wait_until

LONG_TEXT = (
    UNUSUAL_CHARACTERS
    + generate_judgment(13_000)
    + UNUSUAL_CHARACTERS
    + generate_judgment(40_000, 1)
    + UNUSUAL_CHARACTERS
)


@pytest.fixture(scope="module")
def expected(annotator):
    return annotator.annotate(LONG_TEXT)


@pytest.fixture(scope="module")
def tiny_expected(tiny_annotator):
    return tiny_annotator.annotate(LONG_TEXT)


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(LONG_TEXT)), max_size=40))
def test_result_is_identical_for_any_upload_fragmentation(
    tiny_client, tiny_expected, split_offsets
):
    fragment_spans = pairwise([0, *sorted(split_offsets), len(LONG_TEXT)])
    document = tiny_client.annotate(LONG_TEXT[start:end] for start, end in fragment_spans)
    assert document.text == LONG_TEXT
    assert_identical(document, tiny_expected)
    assert_invariants(LONG_TEXT, document.sentences)


@pytest.mark.parametrize(
    ("workers", "env", "broker_name"),
    [
        (1, {}, "a private Redis"),
        (3, {}, "a private Redis"),
        (2, {"PATH": ""}, "the in-memory broker"),
    ],
)
def test_result_is_identical_for_any_pool_with_concurrent_documents(
    annotator, expected, workers, env, broker_name
):
    other_texts = [generate_judgment(200 * seed, seed) for seed in range(12)] + ["Heard.", "Heard."]
    with (
        start_service("--workers", workers, *FAST_MODEL_ARGUMENTS, env=env) as service,
        Client(service.address) as client,
        ThreadPoolExecutor(16) as executor,
    ):
        assert f"{workers} workers, {broker_name}" in service.output
        wait_until(lambda: len(service.get_workers()) == workers or env)
        long_document, *other_documents = executor.map(client.annotate, [LONG_TEXT, *other_texts])
    assert_identical(long_document, expected)
    for text, document in zip(other_texts, other_documents, strict=True):
        assert_identical(document, annotator.annotate(text))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "accurate"},
        {"roles": False},
        {"entities": False},
        {"record": False},
        {"sentences": [(0, 5), (80, 700), (900, 901)]},
        {"sentences": []},
        {"bulk": True},
        {"brief": 2},
    ],
    ids=str,
)
def test_unary_stream_and_async_calls_agree_for_every_option(service, client, annotator, options):
    async def check_async_client():
        async with AsyncClient(service.address) as async_client:
            stream = async_client.annotate_stream(split_text(TEXT, 100), **options)
            assert_identical([sentence async for sentence in stream], expected)
            assert stream.record == expected.record
            assert await async_client.annotate(TEXT, **options) == client.annotate(TEXT, **options)

    expected, stream = annotator.annotate(TEXT, **options), client.annotate_stream(TEXT, **options)
    assert stream.record is None
    assert_identical(list(stream), expected)
    assert (stream.record, stream.model_version) == (expected.record, expected.model_version)
    assert_identical(client.annotate(TEXT, **options), expected)
    asyncio.run(check_async_client())


@pytest.mark.parametrize("text", ["", " \r\n", [], ["", ""]])
def test_blank_text_returns_no_sentences(client, text):
    assert client.annotate(text).sentences == () == tuple(client.annotate_stream(text))


def test_stream_yields_first_sentence_before_upload_ends(client, expected):
    first_sentence_received = Event()

    def yield_fragments():
        yield LONG_TEXT[:40_000]
        assert first_sentence_received.wait(60)
        yield LONG_TEXT[40_000:]

    stream = client.annotate_stream(yield_fragments())
    first_sentence = next(stream)
    first_sentence_received.set()
    assert_identical([first_sentence, *stream], expected)


def test_async_stream_yields_sentences_while_source_is_blocked(service, expected):
    async def annotate_async():
        first_sentence_received = asyncio.Event()

        async def yield_fragments():
            yield LONG_TEXT[:40_000]
            await first_sentence_received.wait()
            yield LONG_TEXT[40_000:]

        async with AsyncClient(service.address) as client:
            stream = client.annotate_stream(yield_fragments())
            first_sentence = await anext(stream)
            first_sentence_received.set()
            return [first_sentence, *[sentence async for sentence in stream]]

    assert_identical(asyncio.run(annotate_async()), expected)


def test_result_is_complete_for_million_character_document(tiny_client):
    text = generate_judgment(1_000_000)
    document = tiny_client.annotate(text)
    assert_invariants(text, document.sentences)
    assert document.record


def yield_then_raise():
    yield TEXT
    raise OSError("the disk is gone")


@pytest.mark.parametrize(
    ("source", "error"),
    [(yield_then_raise, OSError), (lambda: [TEXT, "\ud800"], InvalidInputError)],
)
def test_call_raises_instead_of_truncating_when_source_fails(service, client, source, error):
    async def check_async_client():
        async with AsyncClient(service.address) as async_client:
            await async_client.annotate(source())

    with pytest.raises(error):
        client.annotate(source())
    with pytest.raises(error):
        asyncio.run(check_async_client())


def test_call_raises_deadline_error_when_source_blocks(client):
    release_event = Event()
    with pytest.raises(DeadlineError):
        client.annotate(iter(lambda: release_event.wait() and "", ""), timeout=0.3)
    release_event.set()


@needs_data
@pytest.mark.parametrize(
    ("model", "roles", "entities"), [("fast", 85.3, 90.8), ("accurate", 86.0, 91.3)]
)
def test_service_scores_on_dev_split_meet_thresholds(service, model, roles, entities):
    with Client(service.address, model=model) as client:
        scores = evaluate_annotator(client, read_corpora(sorted(DATA.glob("*/dev*.json"))))
    assert scores.roles.micro >= roles
    assert scores.entities.f1 >= entities
    assert max(scores.roles.ece, scores.entities.ece) <= 0.05
