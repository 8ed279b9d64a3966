"""Read a saved response of Indian Kanoon's API, a JSON object whose `doc` is HTML."""

import html
import json
from dataclasses import replace

from peshkar.documents.extracted import ExtractedText
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.formats.webpage.reader import read_html


def read_kanoon_response(text: str) -> ExtractedText:
    try:
        response = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(ErrorCode.CORRUPT, f"the JSON is corrupt: {error}") from None
    if not (isinstance(response, dict) and isinstance(markup := response.get("doc"), str)):
        raise UnreadableError(
            ErrorCode.UNKNOWN_FORMAT,
            "unknown format: a .json file must be a response of Indian Kanoon's API, "
            'which is an object with the judgment under the key "doc"',
        )
    # Indian Kanoon's own page names the court above the title.
    if 'class="doc_title"' in markup and isinstance(court := response.get("docsource"), str):
        markup = f"<h2>{html.escape(court)}</h2>{markup}"
    document_id = str(response.get("tid"))
    url = f"https://indiankanoon.org/doc/{document_id}/"
    return replace(read_html(markup), metadata={"url": url} if document_id.isdecimal() else {})
