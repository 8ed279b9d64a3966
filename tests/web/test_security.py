"""The HTTP server has the gateway's API tokens and TLS."""

import secrets
import signal
import subprocess

from tests.support.corpora import ROOT
from tests.support.services import wait_until
from tests.web.servers import post_json, run_curl, start_http_service

CERTIFICATE_COMMAND = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
    "-addext subjectAltName=IP:127.0.0.1,DNS:*.court.example -out cert.pem -keyout key.pem"
)


def test_mutual_tls_and_reloaded_tokens_apply(tmp_path):
    subprocess.run(CERTIFICATE_COMMAND.split(), cwd=tmp_path, check=True, capture_output=True)
    cert, key, tokens_path = (tmp_path / name for name in ("cert.pem", "key.pem", "tokens"))
    old_token, new_token = secrets.token_hex(16), secrets.token_hex(16)
    tokens_path.write_text(old_token)
    tls_arguments = "--cacert", cert, "--cert", cert, "--key", key

    def annotate_text(token, *arguments):
        authorisation = "--oauth2-bearer", token
        return post_json(service, *tls_arguments, *authorisation, *arguments, text="Heard.")

    with start_http_service(
        *("--model", ROOT / "tests/fixtures/bundles/format1", "--tokens-file", tokens_path),
        *("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert),
    ) as service:
        assert service.url.startswith("https://127.0.0.1:")
        assert annotate_text(old_token, "-H", "Host: www.court.example").status == 200
        for token in (new_token, "बैनामा"):
            assert annotate_text(token).get_cause() == (401, "unauthenticated")
        reply = run_curl(service, *tls_arguments, path="v1/info")
        assert (reply.status, reply.headers["www-authenticate"]) == (401, "Bearer")
        command = ["curl", "-s", "--noproxy", "*", "--cacert", cert, service.url]
        assert subprocess.run(command, capture_output=True).returncode

        tokens_path.write_text(new_token)
        service.process.send_signal(signal.SIGHUP)
        wait_until(lambda: annotate_text(new_token).status == 200)
        assert annotate_text(old_token).status == 401
        assert old_token not in service.output
