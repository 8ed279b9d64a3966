"""Clients for a peshkar gateway, and their result types."""

from peshkar.annotations import Document, Entity, Label, Record, Role, Sentence
from peshkar.annotations.stream import SentenceStream
from peshkar.client.aio import AsyncClient, AsyncSentenceStream
from peshkar.client.connection import Tls
from peshkar.client.info import Info
from peshkar.client.sync import Client
from peshkar.errors import PeshkarError

__all__ = [
    "AsyncClient",
    "AsyncSentenceStream",
    "Client",
    "Document",
    "Entity",
    "Info",
    "Label",
    "PeshkarError",
    "Record",
    "Role",
    "Sentence",
    "SentenceStream",
    "Tls",
]
