"""Reject requests that another site makes through a user's browser, or by DNS rebinding."""

import re
from contextlib import suppress
from pathlib import Path

from starlette.requests import Request
lazy from cryptography import x509

from peshkar.web.problems import ForbiddenOriginError, UnknownHostError
from peshkar.web.settings import HttpProcessConfig
from peshkar.wire.transport import is_loopback

# Examples: "example.org", "127.0.0.1:8080", "[::1]:8080".
_HOST_HEADER_PATTERN = re.compile(
    r"""
    (?: \[ (?P<ipv6>[0-9a-f:.]+) \] | (?P<name>[a-z0-9._-]+) )
    (?: :[0-9]+ )?
    """,
    re.VERBOSE,
)


class OriginPolicy:
    """Allows loopback, the connection's own address, the configured and the certificate's names."""

    def __init__(self, config: HttpProcessConfig) -> None:
        names = config.host, *config.settings.allowed_hosts
        self._hosts = {_parse_host(name) or name.lower() for name in names}
        if config.tls_cert:
            self._hosts.update(_read_certificate_names(Path(config.tls_cert)))

    def check_request(self, request: Request) -> None:
        host_header = request.headers.get("host", "").lower()
        local_address = request.scope["server"][0].removeprefix("::ffff:")
        if not self._is_allowed_host(_parse_host(host_header), local_address):
            raise UnknownHostError(
                f"Host={host_header!r} is not a name of this server: "
                "add it with --http-allowed-host"
            )
        origin = request.headers.get("origin")
        # Both schemes are accepted, because a proxy may terminate TLS.
        if origin not in (None, f"http://{host_header}", f"https://{host_header}"):
            raise ForbiddenOriginError(
                f"Origin={origin!r} differs from Host={host_header!r}: "
                "pages of other origins cannot call this server"
            )

    def _is_allowed_host(self, host: str, local_address: str) -> bool:
        wildcard = "*." + host.partition(".")[2]
        return is_loopback(host) or host == local_address or bool({host, wildcard} & self._hosts)


def _parse_host(host_header: str) -> str:
    """Return the name or address without its port, or "" if `host_header` is malformed."""
    match = _HOST_HEADER_PATTERN.fullmatch(host_header.lower())
    return (match["ipv6"] or match["name"]) if match else ""


def _read_certificate_names(path: Path) -> list[str]:
    certificate = x509.load_pem_x509_certificate(path.read_bytes())
    with suppress(x509.ExtensionNotFound):
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return [str(name.value).lower() for name in names]
    return []
