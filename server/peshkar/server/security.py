"""Access control: the gateway listens on loopback, or else requires API tokens and TLS."""

import hashlib
import hmac
import logging
import os
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import grpc

from peshkar.errors import SetupError, UnauthenticatedError
from peshkar.processes.logs import log_event
from peshkar.server.call_logging import RpcContext, record_call_outcome
from peshkar.server.settings import GatewaySettings
from peshkar.wire.transport import check_loopback_or_insecure

MIN_TOKEN_CHARACTERS = 16
MAX_LOGGED_METHOD_CHARACTERS = 100
HEALTH_METHOD_PREFIX = "/grpc.health.v1.Health/"


def read_tokens(settings: GatewaySettings) -> list[str]:
    """Read API tokens, separated by whitespace or commas, from PESHKAR_TOKENS and `tokens_file`."""
    path, token_text = settings.tokens_file, os.environ.get("PESHKAR_TOKENS", "")
    if path:
        try:
            lines = path.read_text("utf-8-sig", "replace").splitlines()
        except OSError as error:
            raise SetupError(f"cannot read --tokens-file={path}: {error.strerror}") from None
        token_text += "".join(f" {line}" for line in lines if not line.lstrip().startswith("#"))
    tokens = token_text.replace(",", " ").split()
    if path and not tokens:
        raise SetupError(f"--tokens-file={path} contains no tokens: write one token per line")
    for token_number, token in enumerate(tokens, 1):
        if not (len(token) >= MIN_TOKEN_CHARACTERS and token.isascii() and token.isprintable()):
            source = (
                f"PESHKAR_TOKENS and --tokens-file={path} (UTF-8)" if path else "PESHKAR_TOKENS"
            )
            raise SetupError(
                f"API token {token_number} of {source} must have at least {MIN_TOKEN_CHARACTERS} "
                "characters, all printable ASCII: generate one with `openssl rand -hex 24`"
            )
    return tokens


def check_security_settings(settings: GatewaySettings, tokens: Sequence[str]) -> None:
    """Raise SetupError for incomplete TLS settings, or an unprotected non-loopback host."""
    if bool(settings.tls_cert) != bool(settings.tls_key):
        raise SetupError(
            "--tls-cert and --tls-key must be passed together, "
            f"but got --tls-cert={settings.tls_cert} and --tls-key={settings.tls_key}"
        )
    if settings.tls_client_ca and not settings.tls_cert:
        raise SetupError(
            f"--tls-client-ca={settings.tls_client_ca} requires --tls-cert and --tls-key"
        )
    if not (tokens and settings.tls_cert):
        check_loopback_or_insecure(
            settings.host,
            insecure=settings.insecure,
            remedy="it requires API tokens (--tokens-file or PESHKAR_TOKENS) and "
            "TLS (--tls-cert, --tls-key), or --insecure",
        )


def load_server_credentials(settings: GatewaySettings) -> grpc.ServerCredentials | None:
    if not (settings.tls_cert and settings.tls_key):
        return None
    client_ca = settings.tls_client_ca.read_bytes() if settings.tls_client_ca else None
    key_pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
    return grpc.ssl_server_credentials([key_pair], client_ca, require_client_auth=bool(client_ca))


class TokenStore:
    """The digests of the API tokens."""

    def __init__(self, settings: GatewaySettings, tokens: Sequence[str]) -> None:
        self._settings, self._digests = settings, [*map(_hash_token, tokens)]

    def reload_tokens(self) -> None:
        """Read the tokens again. If they are invalid, log the reason and keep the current ones."""
        try:
            self._digests = [*map(_hash_token, read_tokens(self._settings))]
        except SetupError as error:
            log_event("tokens not reloaded", logging.ERROR, detail=str(error))
        else:
            log_event("tokens reloaded", tokens=len(self._digests))

    def is_authorised(self, header: str) -> bool:
        """Return whether the Authorization `header` has a valid token, or none is required."""
        scheme, _, token = header.partition(" ")
        # All digests have the same length and all are compared, so timing reveals no token.
        match_count = sum(
            hmac.compare_digest(_hash_token(token), digest) for digest in self._digests
        )
        return not self._digests or (match_count > 0 and scheme.lower() == "bearer")


class TokenInterceptor(grpc.aio.ServerInterceptor):
    """Rejects calls without a valid token, except health checks, which load balancers send."""

    def __init__(self, token_store: TokenStore) -> None:
        self._token_store = token_store

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        header = str(dict(handler_call_details.invocation_metadata).get("authorization", ""))
        method = handler_call_details.method
        if method.startswith(HEALTH_METHOD_PREFIX) or self._token_store.is_authorised(header):
            return await continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(partial(_reject_call, method))


async def _reject_call(method: str, _: object, context: RpcContext) -> None:
    logged_method = method[:MAX_LOGGED_METHOD_CHARACTERS]
    async with record_call_outcome(context, method=logged_method, peer=context.peer()):
        raise UnauthenticatedError(
            "the API token is missing or invalid: "
            'set PESHKAR_TOKEN, or send the header "authorization: Bearer TOKEN"'
        )


def _hash_token(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
