"""Check the nesting depth of HTML before parsing, whose time is quadratic in that depth."""

import re
from collections import defaultdict

from peshkar.documents.limits import MAX_HTML_DEPTH, make_nesting_error
from peshkar.text.whitespace import make_word_set

TAG_PATTERN = re.compile(
    r"""
    < (?: !-- .*? (?: --> | \Z )                                     # <!-- <div> -->
      | (?P<raw_text>script|style) \b .*? (?: </(?P=raw_text) | \Z )  # <script>"<div>"</script>
      | (?P<slash>/?) (?P<name>[a-z][^\s/<>]*+) )                     # <div or </div
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# Elements that have no content, or that SVG writes as <path/>.
EMPTY_TAGS = make_word_set(
    "area base br col embed hr img input link meta param source track wbr "
    "circle ellipse line path polygon polyline rect stop use"
)
# A start tag of these closes an open element of the same name, unless a container separates them.
AUTO_CLOSING_TAGS = make_word_set("a dd dt li option p td th tr")
CONTAINER_TAGS = ("dl", "ol", "table", "ul")


def check_nesting_depth(markup: str) -> None:
    """Raise `UnreadableError` if `markup` has more than `MAX_HTML_DEPTH` open elements."""
    if markup.count("<") <= MAX_HTML_DEPTH:
        return
    open_tags: list[str] = []
    depths: dict[str, list[int]] = defaultdict(lambda: [-1])
    for match in TAG_PATTERN.finditer(markup):
        if not match["name"] or (name := match["name"].lower()) in EMPTY_TAGS:
            continue
        depth = depths[name][-1]
        if match["slash"] or (
            name in AUTO_CLOSING_TAGS and all(depths[tag][-1] < depth for tag in CONTAINER_TAGS)
        ):
            while 0 <= depth < len(open_tags):
                depths[open_tags.pop()].pop()
        if not match["slash"]:
            depths[name].append(len(open_tags))
            open_tags.append(name)
            if len(open_tags) > MAX_HTML_DEPTH:
                raise make_nesting_error("HTML", MAX_HTML_DEPTH)
