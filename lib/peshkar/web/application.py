"""The routes of the HTTP server."""

from starlette.routing import Route, Router
from starlette.types import ASGIApp

from peshkar.client import AsyncClient
from peshkar.web.endpoints import AnnotationApi
from peshkar.web.middleware import RequestMiddleware
from peshkar.web.openapi import get_openapi_document
from peshkar.web.parsers import AsyncParserPool
from peshkar.web.settings import HttpProcessConfig
from peshkar.web.upload_page import get_upload_page


def create_application(
    config: HttpProcessConfig, client: AsyncClient, parsers: AsyncParserPool
) -> ASGIApp:
    api = AnnotationApi(config, client, parsers)
    routes = [
        Route("/", get_upload_page),
        Route("/openapi.json", get_openapi_document),
        Route("/v1/annotate", api, methods=["POST"]),
        Route("/v1/info", api.get_info),
    ]
    return RequestMiddleware(Router(routes, redirect_slashes=False), config)
