from dataclasses import fields

import pytest

from peshkar.annotations import MAX_DOCUMENT_CHARACTERS
from peshkar.annotations.request import AnnotateOptions, Request
from peshkar.errors import InvalidInputError
from peshkar.v1 import annotator_pb2 as pb
from peshkar.wire.messages import MAX_STATUTES_PER_KEY, decode_request, encode_request


def send_request(request):
    return decode_request(pb.Config.FromString(encode_request(request).SerializeToString()))


def test_annotate_options_match_request_fields():
    assert AnnotateOptions.__annotations__ == {field.name: field.type for field in fields(Request)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"record": False},
        {"roles": False},
        {"sentences": []},
        {"model": "accurate", "model_version": "1a", "bulk": True, "sentences": [(0, 4)]},
        {"brief": 0},
        {"brief": 3, "entities": False},
        {"statutes": {"drca": ("Deccan Rent Control Act, 1961", "Deccan Rent Control Act, 1990")}},
    ],
    ids=str,
)
def test_request_is_unchanged_by_round_trip(options):
    assert send_request(Request(**options)) == Request(**options)


def test_encode_request_clamps_brief_that_exceeds_uint32():
    assert send_request(Request(brief=2**40)).brief == MAX_DOCUMENT_CHARACTERS


def test_decode_request_rejects_too_many_statutes_for_one_key():
    names = tuple(f"Act {number}" for number in range(MAX_STATUTES_PER_KEY + 1))
    with pytest.raises(InvalidInputError, match="101 names for one key"):
        send_request(Request(statutes={"act": names}))
