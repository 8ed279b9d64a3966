"""Run moto's S3 server on loopback: `python s3_server.py PORT DIRECTORY`.

The bucket `courts` has the files below DIRECTORY, and the bucket `private` denies anonymous reads.
The server prints each request. It exits during a request for a key that has a file KEY.crash.
"""

import os
import sys
from pathlib import Path

from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import get_canned_acl, s3_backends
from werkzeug.serving import make_server


def serve_directory(port, directory):
    backend, application = s3_backends[DEFAULT_ACCOUNT_ID]["aws"], create_backend_app("s3")
    for bucket in ("courts", "private"):
        backend.create_bucket(bucket, "us-east-1")
    for path in directory.rglob("*"):
        if path.is_file() and path.suffix != ".crash":
            key, content = str(path.relative_to(directory)), path.read_bytes()
            backend.put_object("courts", key, content).set_acl(get_canned_acl("public-read"))
            backend.put_object("private", key, content).set_acl(get_canned_acl("private"))

    def handle_request(environment, start_response):
        print(environment["REQUEST_METHOD"], environment["PATH_INFO"], flush=True)
        key = environment["PATH_INFO"].removeprefix("/courts/")
        if (crash_path := directory / f"{key}.crash").exists():
            crash_path.unlink()
            os._exit(1)
        return application(environment, start_response)

    server = make_server("127.0.0.1", port, handle_request, threaded=True)
    print("listening", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve_directory(int(sys.argv[1]), Path(sys.argv[2]))
