"""What applies to every request: the origin policy, error responses, a log event and metrics."""

import asyncio
import logging
import os
import time
import traceback
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from peshkar.errors import UnavailableError
from peshkar.processes.logs import log_event
from peshkar.web.events import encode_event
from peshkar.web.exchange import HttpExchange
from peshkar.web.origins import OriginPolicy
from peshkar.web.problems import SlowClientError, build_problem, build_problem_response
from peshkar.web.settings import HttpProcessConfig

# The status that nginx logs for a client that disconnected before the response.
CLIENT_CLOSED_STATUS = 499


class RequestMiddleware:
    def __init__(self, application: ASGIApp, config: HttpProcessConfig) -> None:
        self._application, self._config = application, config
        self._origin_policy = OriginPolicy(config)
        os.set_blocking(config.metrics_descriptor, False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = scope["exchange"] = HttpExchange(receive, send, self._config.idle_seconds)
        scope["app"] = self  # With this key, Starlette's router raises for 404 and 405.
        try:
            self._origin_policy.check_request(Request(scope))
            await self._application(scope, exchange.receive_message, exchange.send_message)
        except ClientDisconnect:
            exchange.cause = "disconnected"
        except asyncio.CancelledError:
            error = UnavailableError("the server shut down before it finished (--drain-seconds)")
            await _send_error(exchange, error)
        except Exception as error:
            await _send_error(exchange, error)
        finally:
            self._report_exchange(exchange, scope)

    def _report_exchange(self, exchange: HttpExchange, scope: Scope) -> None:
        """File names, unknown paths and error details are not logged: they can name a party."""
        status, cause = exchange.status or CLIENT_CLOSED_STATUS, exchange.cause
        seconds = round(time.perf_counter() - exchange.started_at, 4)
        log_event(
            "http request",
            logging.INFO if cause == "ok" else logging.WARNING,
            request=exchange.request_id,
            path=scope["path"] if "endpoint" in scope else None,
            status=status,
            cause=cause,
            seconds=seconds,
            bytes=exchange.received_bytes,
        )
        with suppress(OSError):  # The gateway's process is stalled or has exited.
            os.write(self._config.metrics_descriptor, f"{status} {cause} {seconds}\n".encode())


async def _send_error(exchange: HttpExchange, error: Exception) -> None:
    problem = build_problem(error, exchange.request_id)
    exchange.cause = problem["cause"]
    # The frames refer to the upload, and form a cycle that would wait for the garbage collector.
    traceback.clear_frames(error.__traceback__)
    with suppress(SlowClientError):
        if exchange.status is None:
            await exchange.send_refusal(build_problem_response(problem, error))
        elif exchange.is_between_lines:
            await exchange.send_body(encode_event({"event": "error", **problem}))
            await exchange.end_response()
