"""The `html` format: one page with inline CSS and JavaScript, which makes no requests."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import jinja2
from markupsafe import Markup

from peshkar.annotations import Document
from peshkar.export import legend
from peshkar.export.encoding import replace_control_characters
from peshkar.export.view_model import HtmlViewModel

ASSET_DIRECTORY = Path(__file__).with_name("assets")
_SCRIPT_NAMES = "position.js", "filters.js", "stepper.js", "copy.js", "page.js"
# Some courts' PDFs separate all words with no-break spaces, at which a browser cannot wrap.
_NO_BREAK_SPACE_PATTERN = re.compile("[\xa0\u2007\u202f]")


def write_documents(documents: Iterable[Document], output: TextIO) -> None:
    view_models = (HtmlViewModel(document, f"d{index}") for index, document in enumerate(documents))
    first = list(islice(view_models, 1))
    chunks = _load_template().generate(
        title=first[0].title if first else "No judgment", view_models=chain(first, view_models)
    )
    output.writelines(
        _NO_BREAK_SPACE_PATTERN.sub(" ", replace_control_characters(chunk)) for chunk in chunks
    )


def load_script() -> str:
    """Return the page's inline script."""
    return "\n".join((ASSET_DIRECTORY / name).read_text("utf-8") for name in _SCRIPT_NAMES)


def format_script_source(script: str) -> str:
    """Return the Content-Security-Policy source that allows the inline `script`."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def create_environment(*directories: Path) -> jinja2.Environment:
    """Return an environment that loads templates from `directories` and from this package."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([*directories, ASSET_DIRECTORY]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@cache
def _load_template() -> jinja2.Template:
    environment, script = create_environment(), load_script()
    environment.globals |= {
        "legend": legend,
        "script": Markup(script),
        "script_source": Markup(format_script_source(script)),
    }
    return environment.get_template("page.html")
