"""The standard gRPC health service."""

import asyncio
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from peshkar.server.service import SERVICE_NAME
from peshkar.server.worker_registry import REFRESH_INTERVAL_SECONDS, WorkerRegistry

# This service is SERVING whenever the event loop responds, so an outage of Redis or of the workers
# does not make an orchestrator restart the gateway.
LIVENESS_SERVICE_NAME = "liveness"
STATUSES = health_pb2.HealthCheckResponse


class HealthReporter:
    """`ready` is set when the status first becomes SERVING."""

    def __init__(self) -> None:
        self.ready, self._is_draining = asyncio.Event(), False
        self._servicer: Any = health.aio.HealthServicer()

    async def add_to_server(self, server: grpc.aio.Server) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self._servicer, server)
        await self._servicer.set(LIVENESS_SERVICE_NAME, STATUSES.SERVING)
        await self._set_status(STATUSES.NOT_SERVING)

    async def monitor_registry(self, registry: WorkerRegistry) -> None:
        was_serving = False
        while not self._is_draining:
            if registry.is_serving != was_serving:
                was_serving = not was_serving
                await self._set_status(STATUSES.SERVING if was_serving else STATUSES.NOT_SERVING)
                self.ready.set()
            await asyncio.sleep(REFRESH_INTERVAL_SECONDS / 5)

    async def report_draining(self) -> None:
        self._is_draining = True
        await self._set_status(STATUSES.NOT_SERVING)

    async def _set_status(self, status: int) -> None:
        for name in ("", SERVICE_NAME):
            await self._servicer.set(name, STATUSES.NOT_SERVING if self._is_draining else status)
