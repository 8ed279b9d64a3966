"""Convert requests and sentences to and from protobuf. An enum number is a label's index plus 1."""

from collections.abc import Iterable
from typing import Any

from peshkar.annotations import LABELS, MAX_DOCUMENT_CHARACTERS, ROLES, Entity, Sentence
from peshkar.annotations.request import Request
from peshkar.errors import InvalidInputError
from peshkar.v1 import annotator_pb2 as pb

PROTO_TASKS = {"roles": pb.TASK_ROLES, "entities": pb.TASK_ENTITIES, "record": pb.TASK_RECORD}
# Resolving a title takes time proportional to the number of statutes under its key.
MAX_STATUTES_PER_KEY = 100
_ROLES_BY_NUMBER = (None, *ROLES)
_ENUM_NUMBERS: dict[Any, Any] = {None: 0} | {
    member: number for members in (ROLES, LABELS) for number, member in enumerate(members, 1)
}


def encode_request(request: Request) -> pb.Config:
    config = pb.Config(
        model=request.model,
        # TASK_RECORD implies the other two tasks. Without them, `statutes` or `brief` requests it.
        tasks=[
            task
            for name, task in PROTO_TASKS.items()
            if getattr(request, name) and (name != "record" or (request.roles and request.entities))
        ],
        model_version=request.model_version,
        bulk=request.bulk,
        statutes={
            key: pb.StatuteNames(names=names) for key, names in (request.statutes or {}).items()
        },
        # The field is a uint32, and no document has more sentences than characters.
        brief=request.brief and min(request.brief, MAX_DOCUMENT_CHARACTERS),
    )
    if request.sentences is not None:
        config.sentences.SetInParent()
        for start, end in request.sentences:
            config.sentences.spans.add(start=start, end=end)
    return config


def decode_request(config: pb.Config) -> Request:
    """Return the validated request, or raise InvalidInputError."""
    tasks = set(config.tasks) or {pb.TASK_RECORD}
    if unknown_tasks := tasks - set(PROTO_TASKS.values()):
        raise InvalidInputError(
            f"config.tasks contains {min(unknown_tasks)}: "
            "each task must be TASK_ROLES, TASK_ENTITIES or TASK_RECORD"
        )
    statutes = {key: tuple(entry.names) for key, entry in config.statutes.items()}
    if (name_count := max(map(len, statutes.values()), default=0)) > MAX_STATUTES_PER_KEY:
        raise InvalidInputError(
            f"config.statutes has {name_count:,} names for one key: "
            f"the limit is {MAX_STATUTES_PER_KEY}"
        )
    has_record, has_spans = pb.TASK_RECORD in tasks, config.HasField("sentences")
    return Request(
        model=config.model,
        roles=has_record or pb.TASK_ROLES in tasks,
        entities=has_record or pb.TASK_ENTITIES in tasks,
        record=has_record,
        sentences=[(span.start, span.end) for span in config.sentences.spans]
        if has_spans
        else None,
        model_version=config.model_version,
        bulk=config.bulk,
        statutes=statutes or None,
        brief=config.brief if config.HasField("brief") else None,
    )


def add_sentences(
    response: pb.AnnotateResponse | pb.AnnotateStreamResponse, sentences: Iterable[Sentence]
) -> None:
    """Encode `sentences` and append them to `response.sentences`."""
    for sentence in sentences:
        entities = response.sentences.add(
            start=sentence.start,
            end=sentence.end,
            text=sentence.text,
            role=_ENUM_NUMBERS[sentence.role],
            confidence=sentence.confidence,
            runner_up=_ENUM_NUMBERS[sentence.runner_up],
        ).entities
        for entity in sentence.entities:
            entities.add(
                start=entity.start,
                end=entity.end,
                label=_ENUM_NUMBERS[entity.label],
                text=entity.text,
                confidence=entity.confidence,
            )


def decode_sentence(message: pb.Sentence) -> Sentence:
    role = _ROLES_BY_NUMBER[message.role]
    return Sentence(
        message.start,
        message.end,
        message.text,
        role,
        message.confidence if role else None,
        _ROLES_BY_NUMBER[message.runner_up],
        tuple(
            Entity(
                entity.start, entity.end, LABELS[entity.label - 1], entity.text, entity.confidence
            )
            for entity in message.entities
        ),
    )
