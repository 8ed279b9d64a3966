"""Build the requests and process the responses of one call, across all its attempts."""

from typing import Any

from peshkar.annotations import Sentence
from peshkar.annotations.request import Request, iterate_fragments
from peshkar.annotations.stream import StreamState
from peshkar.chunks.merger import ChunkMerger
from peshkar.client.connection import Connection
from peshkar.client.retry import RetryState
from peshkar.errors import ModelVersionError, PeshkarError
from peshkar.v1 import annotator_pb2 as pb
from peshkar.wire.messages import decode_sentence, encode_request
from peshkar.wire.record import decode_record

FRAGMENT_CHARACTERS = 32_768
# A text of up to this length is sent in one unary call, which has less overhead than a stream.
MAX_UNARY_CHARACTERS = 100_000


class CallState:
    """The state of one call. A retry resends the text from its start, to the same model version.

    Results depend only on the text and the model version, so a retry repeats the sentences that
    were already yielded, and `process_response` drops them.

    With `is_buffered`, the sentences are withheld until the result is complete, so the call can
    restart on a new model version at any point.
    """

    def __init__(
        self,
        connection: Connection,
        request: Request,
        timeout: float | None,
        *,
        is_buffered: bool = False,
    ) -> None:
        self.retry = RetryState(connection, timeout)
        self.stream = StreamState()
        self._is_complete = False
        self._config = encode_request(request)
        self._config.model = self._config.model or connection.model
        self._merger, self._is_buffered = ChunkMerger(), is_buffered
        self._can_change_version = is_buffered and not request.model_version
        self._buffered_sentences: list[Sentence] = []

    def build_unary_request(self, text: str) -> pb.AnnotateRequest:
        self.stream.sent_fragments += iterate_fragments(text, MAX_UNARY_CHARACTERS)
        return pb.AnnotateRequest(config=self._config, text=text)

    def build_config_request(self) -> pb.AnnotateStreamRequest:
        return pb.AnnotateStreamRequest(config=self._config)

    def process_response(
        self, response: pb.AnnotateResponse | pb.AnnotateStreamResponse
    ) -> list[Sentence]:
        """Pin the model version of `response`, store its record, and return its new sentences."""
        stream, config = self.stream, self._config
        stream.model = config.model = response.model
        stream.model_version = config.model_version = response.model_version
        if new_sentences := self._merger.add_sentences(map(decode_sentence, response.sentences)):
            self.retry.reset_backoff()
        if response.HasField("summary"):
            summary = response.summary
            self._is_complete = summary.characters == sum(map(len, stream.sent_fragments))
            if self._is_complete and summary.HasField("record"):
                stream.record = decode_record(summary.record)
        if not self._is_buffered:
            return new_sentences
        self._buffered_sentences += new_sentences
        if not self._is_complete:
            return []
        sentences, self._buffered_sentences = self._buffered_sentences, []
        self._can_change_version = False
        return sentences

    def get_retry_delay(self, rpc_error: Any) -> float:
        """As `RetryState.get_retry_delay`, but restart if the model version has been replaced."""
        try:
            return self.retry.get_retry_delay(rpc_error)
        except ModelVersionError:
            if not (self._can_change_version and self._config.model_version):
                raise
        self._config.model_version, self._merger, self._buffered_sentences = "", ChunkMerger(), []
        return 0.0

    def check_complete(self) -> None:
        if not self._is_complete:
            raise PeshkarError(
                f"gateway {self.retry.gateway} ended the stream before the end of the text, after "
                f"{sum(map(len, self.stream.sent_fragments)):,} characters were sent"
            )
