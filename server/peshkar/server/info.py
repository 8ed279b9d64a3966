"""Build the GetInfo response."""

from importlib.metadata import version

from peshkar.annotations import MAX_SENTENCE_CHARACTERS, MAX_SENTENCE_SPAN_CHARACTERS
from peshkar.server.settings import GatewayLimits
from peshkar.server.worker_registry import WorkerRegistry
from peshkar.v1 import annotator_pb2 as pb
from peshkar.v1 import labels_pb2
from peshkar.wire.messages import PROTO_TASKS
from peshkar.wire.transport import MAX_MESSAGE_BYTES

PACKAGE_VERSION = version("peshkar")


def build_info_response(
    registry: WorkerRegistry, limits: GatewayLimits, open_call_count: int
) -> pb.GetInfoResponse:
    models = [
        pb.Model(
            name=model.name,
            version=model.version,
            tasks=[task for name, task in PROTO_TASKS.items() if name in (*model.tasks, "record")],
            workers=registry.worker_counts[model],
        )
        for model in registry.rank_models()
    ]
    return pb.GetInfoResponse(
        version=PACKAGE_VERSION,
        models=models,
        default_model=registry.default_model_name,
        unavailable_models=sorted(registry.known_model_names - {model.name for model in models}),
        roles=labels_pb2.Role.values()[1:],
        labels=labels_pb2.Label.values()[1:],
        limits=pb.Limits(
            document_characters=limits.max_document_characters,
            message_bytes=MAX_MESSAGE_BYTES,
            sentence_characters=MAX_SENTENCE_CHARACTERS,
            given_sentence_characters=MAX_SENTENCE_SPAN_CHARACTERS,
            open_calls=limits.max_calls,
            held_characters=limits.max_buffered_characters,
            queue_depth=limits.max_queue_depth,
            idle_seconds=limits.idle_seconds,
        ),
        load=pb.Load(
            open_calls=open_call_count,
            queue_depth=registry.status.queue_depth,
            queue_age_seconds=registry.status.oldest_job_age_seconds,
        ),
    )
