"""Options of the HTTP server, which `peshkar serve` and `peshkar gateway` can run."""

from peshkar.cli.options import PORT_NUMBER, POSITIVE_INTEGER, group_options, make_option
from peshkar.web.settings import HttpSettings

http_options = group_options(
    "http_settings",
    HttpSettings,
    make_option(
        "--http-port",
        type=PORT_NUMBER,
        help="Also serve the upload page and the HTTP API on this port of --host.",
    ),
    make_option(
        "--http-allowed-host",
        "allowed_hosts",
        multiple=True,
        metavar="NAME",
        help="Accept this Host header, such as a reverse proxy's name (repeatable).",
    ),
    make_option(
        "--http-max-upload-bytes",
        "max_upload_bytes",
        type=POSITIVE_INTEGER,
        default=HttpSettings.max_upload_bytes,
        help="The maximum size of one HTTP request.",
    ),
    make_option(
        "--http-max-held-bytes",
        "max_buffered_bytes",
        type=POSITIVE_INTEGER,
        default=HttpSettings.max_buffered_bytes,
        help="The maximum size of all uploads that have not been parsed yet.",
    ),
)
