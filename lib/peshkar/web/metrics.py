"""Metrics of HTTP requests, which the gateway's process publishes with its own."""

import asyncio
import socket

from prometheus_client import Counter, Histogram

from peshkar.server.metrics import DURATION_BUCKETS_SECONDS

REQUESTS = Counter("peshkar_http_requests", "Finished HTTP requests.", ["status", "cause"])
REQUEST_SECONDS = Histogram(
    "peshkar_http_request_seconds", "Duration of HTTP requests.", buckets=DURATION_BUCKETS_SECONDS
)


async def collect_request_metrics(connection: socket.socket) -> None:
    """Count each line "STATUS CAUSE SECONDS" that the HTTP process writes to `connection`."""
    reader, writer = await asyncio.open_unix_connection(sock=connection.dup())
    try:
        async for line in reader:
            status, cause, seconds = line.decode().split()
            REQUESTS.labels(status, cause).inc()
            REQUEST_SECONDS.observe(float(seconds))
    finally:
        writer.close()
