"""The API: POST /v1/annotate and GET /v1/info."""

import asyncio
import copy
from contextlib import AsyncExitStack

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from peshkar.annotations.request import check_document_length
from peshkar.client import AsyncClient
from peshkar.documents import ParserProcessPool, PreprocessedDocument
from peshkar.errors import InvalidInputError, UnauthenticatedError
from peshkar.export.encoding import encode_json
from peshkar.web.admission import HttpAdmissionController, UploadReservation
from peshkar.web.annotation import AnnotationJob
from peshkar.web.exchange import HttpExchange
from peshkar.web.outputs import select_output
from peshkar.web.parameters import Parameters, collect_fields, convert_parameters
from peshkar.web.parsers import AsyncParserPool
from peshkar.web.settings import HttpProcessConfig
from peshkar.web.uploads import Upload, UploadReader

MAX_AUTHORIZATION_CHARACTERS = 4096


class AnnotationApi:
    """An instance is the ASGI application of POST /v1/annotate."""

    def __init__(
        self, config: HttpProcessConfig, client: AsyncClient, parsers: AsyncParserPool
    ) -> None:
        settings = config.settings
        self._config, self._client, self._parsers = config, client, parsers
        self._max_upload_bytes = min(settings.max_upload_bytes, settings.max_buffered_bytes)
        self._admission = HttpAdmissionController(config.max_calls, settings.max_buffered_bytes)

    async def get_info(self, request: Request) -> Response:
        info = await self._create_client(request).get_info()
        limits = {**info.limits, "upload_bytes": self._max_upload_bytes}
        content = {"version": info.version, "models": info.models, "limits": limits}
        return Response(encode_json(content) + "\n", media_type="application/json")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, exchange = Request(scope, receive), scope["exchange"]
        client = self._create_client(request)
        # The gateway checks the token here, before any of the body is read.
        info = await client.get_info()
        query_fields = collect_fields(request.query_params.multi_items())
        convert_parameters(query_fields)
        with self._admission.admit_request() as reservation:
            upload = await UploadReader(
                request, reservation, self._max_upload_bytes, self._config.upload_timeout_seconds
            ).read_upload()
            parameters = select_output(
                convert_parameters(query_fields | upload.fields), request.headers.get("accept", "")
            )
            max_characters = int(info.limits["document_characters"])
            await exchange.run_while_connected(
                self._process_upload(
                    exchange, client, upload, reservation, parameters, max_characters
                )
            )
        await exchange.end_response()

    async def _process_upload(
        self,
        exchange: HttpExchange,
        client: AsyncClient,
        upload: Upload,
        reservation: UploadReservation,
        parameters: Parameters,
        max_characters: int,
    ) -> None:
        options = await asyncio.to_thread(parameters.build_annotate_options)
        document_id = upload.file_name if parameters.id is None else parameters.id
        async with AsyncExitStack() as stack:
            # The parser is held until its document is admitted, which bounds the waiting ones.
            async with self._parsers.acquire_parser() as parser:
                source = await _parse_upload(upload, parameters, parser)
                job = AnnotationJob(client, source, document_id, parameters, options)
                check_document_length(len(job.clean_text), max_characters)
                upload.content = b""
                reservation.release_bytes()
                await stack.enter_async_context(self._admission.admit_document(len(job.text)))
            await (job.send_stream if parameters.stream else job.send_document)(exchange)

    def _create_client(self, request: Request) -> AsyncClient:
        """Return a client that shares this server's channel, and sends the caller's token."""
        header = request.headers.get("authorization", "")
        if len(header) > MAX_AUTHORIZATION_CHARACTERS or not (
            header.isascii() and header.isprintable()
        ):
            raise UnauthenticatedError(
                f"the Authorization header must have at most {MAX_AUTHORIZATION_CHARACTERS} "
                "characters, all printable ASCII"
            )
        client = copy.copy(self._client)
        client.metadata = (("authorization", header),) if header else ()
        return client


async def _parse_upload(
    upload: Upload, parameters: Parameters, parser: ParserProcessPool
) -> PreprocessedDocument | str:
    if parameters.sentences is None:
        return await asyncio.to_thread(parser.preprocess_document, upload.content, upload.file_name)
    if isinstance(upload.content, bytes):
        raise InvalidInputError('`sentences` are offsets into "text": they do not apply to "file"')
    return upload.content
