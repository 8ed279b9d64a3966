"""Test the gRPC contract through the generated stubs."""

import grpc
import pytest

from peshkar.annotations import LABELS, MAX_DOCUMENT_CHARACTERS, ROLES
from peshkar.errors import InvalidInputError
from peshkar.models.bundle import BUILTIN_MODELS_DIRECTORY, open_bundle
from peshkar.v1 import annotator_pb2 as pb
from peshkar.v1 import labels_pb2
from tests.support.cluster import build_stream_requests, is_serving
from tests.support.compare import assert_invariants
from tests.support.judgments import TEXT, generate_judgment

INVALID_ARGUMENT = grpc.StatusCode.INVALID_ARGUMENT


def make_spans(*pairs):
    return pb.SentenceSpans(spans=[{"start": start, "end": end} for start, end in pairs])


def capture_rpc_error(call):
    with pytest.raises(grpc.RpcError) as error_info:
        call()
    return error_info.value


def test_proto_enums_match_model_label_order():
    assert labels_pb2.Role.keys()[1:] == [f"ROLE_{role}" for role in ROLES]
    assert labels_pb2.Label.keys()[1:] == [f"LABEL_{label}" for label in LABELS]


def test_get_info_returns_models_labels_and_limits(service, stub):
    info = stub.GetInfo(pb.GetInfoRequest())
    assert [(model.name, model.version) for model in info.models] == [
        (name, open_bundle(name).version) for name in ("fast", "accurate")
    ]
    assert (len(info.roles), len(info.labels)) == (13, 14)
    assert info.limits.document_characters == MAX_DOCUMENT_CHARACTERS
    assert is_serving(service.address)


def test_stream_sends_summary_and_record_only_in_last_message(stub):
    text = generate_judgment(50_000)
    *previous_responses, last_response = stub.AnnotateStream(build_stream_requests([text]))
    assert len(previous_responses) > 1
    assert all(
        response.sentences and not response.HasField("summary") for response in previous_responses
    )
    assert (last_response.summary.characters, len(last_response.sentences)) == (len(text), 0)
    assert last_response.summary.record.provisions


@pytest.mark.parametrize(
    ("requests", "expected_message"),
    [
        ([], "the first message must set `config`"),
        ([pb.AnnotateStreamRequest(text="a")], "the first message must set `config`"),
        ([*build_stream_requests(["a"]), *build_stream_requests([])], "only the first message"),
        (build_stream_requests(["a"], model="slow"), "expected one of accurate, fast"),
        (build_stream_requests(["a"], model="é" * 50_000), "expected one of accurate, fast"),
        (
            build_stream_requests(["a"], model=str(BUILTIN_MODELS_DIRECTORY / "fast")),
            "unknown model",
        ),
        (build_stream_requests(["a"], tasks=[9]), "each task must be"),
        (build_stream_requests(["abc"], sentences=make_spans((2, 1))), "start < end"),
        (build_stream_requests(["abc"], sentences=make_spans((0, 2), (1, 3))), "remove overlaps"),
        (build_stream_requests(["abc"], sentences=make_spans((0, 9))), "ends after the text"),
    ],
)
def test_invalid_stream_fails_with_specific_message(stub, requests, expected_message):
    error = capture_rpc_error(lambda: list(stub.AnnotateStream(iter(requests))))
    assert error.code() == INVALID_ARGUMENT
    assert expected_message in error.details()


def test_client_raises_invalid_input_error_for_unknown_model(client):
    with pytest.raises(InvalidInputError, match="unknown model 'slow'"):
        client.annotate(TEXT, model="slow")


@pytest.mark.parametrize(
    "text", [b"\xff\xfe", "\ud800".encode(errors="surrogatepass"), b"\xe0\xa4"]
)
def test_invalid_utf8_is_rejected_and_next_call_succeeds(service, client, text):
    with grpc.insecure_channel(service.address) as channel:
        annotate = channel.unary_unary("/peshkar.v1.Annotator/Annotate")
        error = capture_rpc_error(lambda: annotate(b"\x12" + bytes([len(text)]) + text))
    assert (error.code(), "UTF-8" in error.details()) == (INVALID_ARGUMENT, True)
    assert client.annotate("Heard.").sentences


def test_oversized_message_fails_with_resource_exhausted(stub):
    error = capture_rpc_error(lambda: stub.Annotate(pb.AnnotateRequest(text="a" * (5 << 20))))
    assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.parametrize("character", ["a", " ", "\n", "\x00", "-", "."])
def test_result_satisfies_invariants_for_megabyte_of_one_character(client, character):
    text = f"Heard. {character * 1_000_000} Dismissed."
    assert_invariants(text, client.annotate(text).sentences)


def test_stream_accepts_one_character_per_message(client, stub):
    *_, last_response = stub.AnnotateStream(build_stream_requests(TEXT))
    assert last_response.summary.characters == len(TEXT)
    assert client.annotate(iter(TEXT)) == client.annotate(TEXT)
