"""Start the service, stream the invented example judgment through it, and show the result."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from peshkar.client import Client, Document
from peshkar.export import write_documents

PESHKAR = Path(sys.executable).with_name("peshkar")
JUDGMENT = Path(__file__).with_name("judgment.txt")


def annotate_judgment(address: str) -> Document:
    text = JUDGMENT.read_text("utf-8")
    with Client(address) as client:
        stream = client.annotate_stream(text.splitlines(keepends=True))
        sentences = tuple(stream)
    return Document(text, sentences, stream.model, stream.model_version, stream.record)


def main() -> None:
    command = [PESHKAR, "serve", "--port=0", "--workers=1", "--model=fast", "--log-level=warning"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            banner = next((line for line in service.stdout if line.startswith("serving on")), None)
            if not banner:
                sys.exit("the service did not start")
            print(banner)
            document = annotate_judgment(banner.split()[2].removesuffix(":"))
        finally:
            service.terminate()
    write_documents([replace(document, id=JUDGMENT.name)], "text", sys.stdout)
    print(f"\nTo keep the service running: {PESHKAR} serve")


if __name__ == "__main__":
    main()
