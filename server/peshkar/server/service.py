"""The three gRPC methods of peshkar.v1.Annotator."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from peshkar.annotations import Sentence
from peshkar.errors import BusyError, InvalidInputError, ModelVersionError
from peshkar.server.admission import AdmissionController
from peshkar.server.call import AnnotationCall
from peshkar.server.call_logging import RpcContext, record_call_outcome
from peshkar.server.dispatch import Dispatcher
from peshkar.server.info import build_info_response
from peshkar.server.settings import GatewayLimits
from peshkar.server.worker_registry import WorkerRegistry
from peshkar.v1 import annotator_pb2 as pb
from peshkar.wire.messages import add_sentences, decode_request

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Annotator"].full_name

type AnnotationResponse = pb.AnnotateResponse | pb.AnnotateStreamResponse


class AnnotatorService:
    def __init__(
        self, registry: WorkerRegistry, dispatcher: Dispatcher, limits: GatewayLimits
    ) -> None:
        self._registry, self._dispatcher, self._limits = registry, dispatcher, limits
        self.admission = AdmissionController(limits)

    def create_handler(self) -> grpc.GenericRpcHandler:
        """The methods parse their own requests, because gRPC reports a parse error as UNKNOWN."""
        unary, stream = grpc.unary_unary_rpc_method_handler, grpc.stream_stream_rpc_method_handler
        methods: dict[str, Any] = {
            "AnnotateStream": stream(self._annotate_stream, None, _serialise_message),
            "Annotate": unary(self._annotate_unary, None, _serialise_message),
            "GetInfo": unary(self._get_info, None, _serialise_message),
        }
        return grpc.method_handlers_generic_handler(SERVICE_NAME, methods)

    async def _annotate_stream(self, _: object, context: RpcContext) -> None:
        async def read_message() -> pb.AnnotateStreamRequest | None:
            data = await self._apply_idle_timeout(context.read(), "sent")
            return None if data is grpc.aio.EOF else _parse_message(pb.AnnotateStreamRequest, data)

        async def read_fragments(reserve_characters: Callable[[int], None]) -> AsyncIterator[str]:
            while (message := await read_message()) is not None:
                if message.HasField("config"):
                    raise InvalidInputError(
                        "only the first message may set `config`: later messages must set `text`"
                    )
                reserve_characters(len(text := message.text))
                yield text

        async def write_sentences(sentences: list[Sentence]) -> None:
            response = _set_model_fields(pb.AnnotateStreamResponse(), call)
            add_sentences(response, sentences)
            await self._apply_idle_timeout(context.write(response), "read")

        async with record_call_outcome(context) as calls:
            with self.admission.admit_call() as reserve_characters:
                if (message := await read_message()) is None or not message.HasField("config"):
                    raise InvalidInputError(
                        'the first message must set `config`, for example {"config": {}}, but '
                        + ("the stream is empty" if message is None else "it does not")
                    )
                calls.append(call := await self._create_call(message.config))
                fragments = read_fragments(reserve_characters)
                record = await call.annotate_text(fragments, write_sentences)
                response = _set_model_fields(pb.AnnotateStreamResponse(), call)
                _set_summary(response, call, record)
                await self._apply_idle_timeout(context.write(response), "read")

    async def _annotate_unary(self, data: bytes, context: RpcContext) -> pb.AnnotateResponse:
        async with record_call_outcome(context) as calls:
            with self.admission.admit_call() as reserve_characters:
                request = _parse_message(pb.AnnotateRequest, data)
                reserve_characters(len(text := request.text))
                while True:
                    calls.append(call := await self._create_call(request.config))
                    try:
                        return await _build_unary_response(call, text)
                    except ModelVersionError:
                        # Nothing has been sent, so the call can restart on the new version.
                        if request.config.model_version:
                            raise

    async def _get_info(self, data: bytes, context: RpcContext) -> pb.GetInfoResponse:
        await self._registry.refresh_status()
        return build_info_response(self._registry, self._limits, self.admission.open_call_count)

    async def _create_call(self, config: pb.Config) -> AnnotationCall:
        request = decode_request(config)
        if not self._registry.is_serving and not self._registry.is_disconnected:
            await self._registry.refresh_status()  # A worker may have started since the last poll.
        return AnnotationCall(request, self._registry, self._dispatcher, self._limits)

    async def _apply_idle_timeout[T](self, operation: Awaitable[T], client_action: str) -> T:
        """Await `operation`. On timeout, `client_action` ("sent" or "read") is in the error."""
        try:
            async with asyncio.timeout(timeout := self._limits.idle_seconds):
                return await operation
        except TimeoutError:
            raise BusyError(
                f"the client {client_action} nothing for {timeout:g} seconds (--idle-seconds)"
            ) from None


async def _build_unary_response(call: AnnotationCall, text: str) -> pb.AnnotateResponse:
    async def yield_text() -> AsyncIterator[str]:
        yield text

    async def write_sentences(sentences: list[Sentence]) -> None:
        add_sentences(response, sentences)

    response = pb.AnnotateResponse()
    _set_summary(response, call, await call.annotate_text(yield_text(), write_sentences))
    return _set_model_fields(response, call)


def _parse_message[M: Message](message_type: type[M], data: bytes) -> M:
    try:
        return message_type.FromString(data)
    except DecodeError:
        raise InvalidInputError(
            f"cannot parse {len(data):,} bytes as {message_type.__name__}: "
            "`text` must be valid UTF-8, split only between characters"
        ) from None


def _serialise_message(message: Message) -> bytes:
    return message.SerializeToString()


def _set_model_fields[R: AnnotationResponse](response: R, call: AnnotationCall) -> R:
    response.model, response.model_version = call.model.name, call.model.version
    return response


def _set_summary(response: AnnotationResponse, call: AnnotationCall, record: bytes) -> None:
    response.summary.SetInParent()
    response.summary.characters = call.character_count
    if record:
        response.summary.record.MergeFromString(record)
