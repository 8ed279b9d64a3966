"""The upload page: one document with inline CSS and JavaScript."""

from functools import cache
from pathlib import Path

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from peshkar.export import legend
from peshkar.export.page import create_environment, format_script_source, load_script

_ASSET_DIRECTORY = Path(__file__).with_name("assets")
_SCRIPT_NAMES = "failures.js", "api.js", "jobs.js", "upload.js"


def get_upload_page(_: Request) -> HTMLResponse:
    content, policy = _render_page()
    return HTMLResponse(content, headers={"Content-Security-Policy": policy})


@cache
def _render_page() -> tuple[str, str]:
    """Return the page and its Content-Security-Policy, which the judgment's frame inherits."""
    script = "\n".join((_ASSET_DIRECTORY / name).read_text("utf-8") for name in _SCRIPT_NAMES)
    template = create_environment(_ASSET_DIRECTORY).get_template("upload.html")
    directives = (
        "default-src 'none'",
        f"script-src {format_script_source(script)} {format_script_source(load_script())}",
        "style-src 'unsafe-inline'",
        "img-src data:",
        "connect-src 'self'",
        "frame-src blob:",
        "form-action 'none'",
        "base-uri 'none'",
        "frame-ancestors 'self'",
    )
    role_names = {role: style.title for role, style in legend.ROLE_STYLES.items()}
    content = template.render(legend=legend, role_names=role_names, script=Markup(script))
    return content, "; ".join(directives)
