"""Extract the judgment from an HTML page, without the site's navigation or hidden text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from selectolax.lexbor import LexborHTMLParser, LexborNode

from peshkar.documents.extracted import ExtractedText
from peshkar.documents.formats.list_labels import format_list_number
from peshkar.documents.formats.webpage.nesting import check_nesting_depth
from peshkar.documents.formats.webpage.styles import (
    InheritedStyle,
    Style,
    StyleResolver,
    is_raised,
    is_removed,
)
from peshkar.text.footnotes import TO_SUPERSCRIPT
from peshkar.text.whitespace import make_word_set, normalise_whitespace

# In priority order: Indian Kanoon's containers, then generic ones.
CONTAINER_SELECTORS = ("div.judgments, div.akoma-ntoso, div.acts", "main, [role=main]", "body")
EXCLUDED_SELECTOR = (
    "script, style, noscript, template, iframe, svg, select, button, nav, [hidden], s, strike, del,"
    " aside:not([role=doc-footnote], .footnote, .footnotes), dialog:not([open]), body > footer,"
    " header:has(nav), [role=banner], [role=navigation], [role=contentinfo], [role=doc-backlink],"
    " .sr-only, .visually-hidden, .skip-link, .covers, .doc_cite, .ad_doc, .premium-banner"
)
BLOCK_TAGS = make_word_set(
    "address article aside blockquote br caption center dd div dt fieldset figcaption footer h1 h2"
    " h3 h4 h5 h6 header hr legend li ol p pre section summary table tr ul"
)
# The values of a list's `type` attribute and of its `list-style-type` property.
LIST_NUMBER_FORMATS = {
    **dict.fromkeys(("1", "decimal", "decimal-leading-zero"), "decimal"),
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    **dict.fromkeys(("none", "disc", "circle", "square"), "none"),
}
MARKER_PATTERN = re.compile(r"\s*[\[(]?([0-9]{1,3})[\])]?\s*")  # "1" or "[1]"
FOOTNOTE_LINK_PATTERN = re.compile(r"#.*?(?:ftn|fn|edn|note)", re.IGNORECASE)  # "#_ftn1"
# Placeholder for the empty line that ends a footnote. The parser removes NUL from a page's text.
FOOTNOTE_END = "\0"


@dataclass(slots=True)
class OpenElement:
    """An element that is being read. The last three fields are those of a list."""

    children: Iterator[LexborNode]
    style: InheritedStyle
    suffix: str = ""
    number_format: str = "none"
    next_number: int = 1
    step: int = 1


def read_html(markup: str) -> ExtractedText:
    check_nesting_depth(markup)
    tree = LexborHTMLParser(markup)
    styles = StyleResolver(tree)
    root = next((nodes[0] for nodes in map(tree.css, CONTAINER_SELECTORS) if len(nodes) == 1), None)
    if root is None:
        return ExtractedText("")
    background = None if tree.css_first("link[rel=stylesheet]") else "white"
    text = HtmlTextExtractor(root, styles).extract_text(InheritedStyle(background=background))
    lines = map(normalise_whitespace, text.split("\n"))
    return ExtractedText("\n".join(filter(None, lines)).replace(FOOTNOTE_END, ""))


class HtmlTextExtractor:
    """Emits text with the line breaks, list numbers and superscripts that a browser renders."""

    def __init__(self, root: LexborNode, styles: StyleResolver) -> None:
        self._root, self._styles = root, styles
        self._excluded_ids = {node.mem_id for node in root.css(EXCLUDED_SELECTOR)}
        self._segments: list[str] = []
        self._stack: list[OpenElement] = []
        self._is_at_block_start = True
        self._block = OpenElement(iter(()), InheritedStyle())
        # Maps the ID that a footnote marker links to, to the marker.
        self._markers_by_target: dict[str | None, str] = {}

    def extract_text(self, default_style: InheritedStyle) -> str:
        # The root is read even if it is hidden, as a script reveals it once the page has loaded.
        ancestors = [self._root]
        while (parent := ancestors[-1].parent) and parent.tag != "-document":
            ancestors.append(parent)
        styles = (self._styles.get_style(node, node.attributes) for node in reversed(ancestors))
        style = reduce(InheritedStyle.apply_style, filter(None, styles), default_style)
        style = InheritedStyle(style.color, style.background)
        self._stack.append(OpenElement(self._root.iter(include_text=True), style))
        while self._stack:
            element = self._stack[-1]
            node = next(element.children, None)
            if node is None:
                self._append_separator(self._stack.pop().suffix)
            elif node.is_element_node:
                self._open_element(node, element)
            elif node.is_text_node and not element.style.is_hidden:
                self._append_text(node.text_content or "")
        return "".join(self._segments)

    def _append_text(self, text: str) -> None:
        if not (self._is_at_block_start and text.isspace()):
            self._segments.append(text)
            self._is_at_block_start = False

    def _append_separator(self, separator: str) -> None:
        if separator:
            self._segments.append(separator)
            self._is_at_block_start = self._is_at_block_start or "\n" in separator

    def _open_element(self, node: LexborNode, parent: OpenElement) -> None:
        tag, attributes = node.tag, node.attributes
        style = self._styles.get_style(node, attributes)
        if node.mem_id in self._excluded_ids or (style and is_removed(style)):
            return
        inherited_style = parent.style.apply_style(style) if style else parent.style
        element = OpenElement(node.iter(include_text=True), inherited_style)
        if tag in BLOCK_TAGS or style.get("display") == "block":
            self._append_separator("\n")
            element.suffix, self._block = "\n", element
        elif tag in ("td", "th"):
            element.suffix = " "
        elif not inherited_style.is_hidden and self._append_marker(node, attributes, style):
            return
        self._stack.append(element)
        if tag in ("ol", "ul"):
            _configure_list(element, node, style)
        elif tag == "li":
            self._append_list_label(parent, attributes, style)
        elif tag == "input" and attributes.get("type", "text") in ("text", "date", "number"):
            self._append_text(attributes.get("value") or "")

    def _append_marker(
        self, node: LexborNode, attributes: Mapping[str, str | None], style: Style
    ) -> bool:
        """If `node` is a footnote's marker or number, emit it as a superscript and return True."""
        is_link = FOOTNOTE_LINK_PATTERN.match(attributes.get("href") or "")
        if not (is_link or node.tag == "sup" or (style and is_raised(style))):
            return False
        if not (match := MARKER_PATTERN.fullmatch(node.text())):
            return False
        marker = match[1].translate(TO_SUPERSCRIPT)
        if self._is_at_block_start:
            self._start_footnote(marker)
            return True
        if link := node.css_first("a[href^='#']"):
            self._markers_by_target[(link.attributes["href"] or "")[1:]] = marker
        # A line break in the markup before a marker would make it the number of a footnote.
        while len(self._segments) > 1 and self._segments[-1].isspace():
            self._segments.pop()
        self._segments[-1] = self._segments[-1].rstrip() + marker
        return True

    def _start_footnote(self, marker: str) -> None:
        self._segments.append(f"{marker} ")
        self._block.suffix = f"\n{FOOTNOTE_END}\n"
        self._is_at_block_start = False

    def _append_list_label(
        self, parent: OpenElement, attributes: Mapping[str, str | None], style: Style
    ) -> None:
        number = _get_integer_attribute(attributes, "value", parent.next_number)
        parent.next_number = number + parent.step
        number_format = _get_number_format(attributes, style, parent.number_format)
        if marker := self._markers_by_target.get(attributes.get("id")):
            self._start_footnote(marker)
        elif (label := format_list_number(number, number_format)) and not parent.style.is_hidden:
            self._append_text(f"{label}. ")


def _configure_list(element: OpenElement, node: LexborNode, style: Style) -> None:
    attributes = node.attributes
    default_format = "decimal" if node.tag == "ol" else "none"
    element.number_format = _get_number_format(attributes, style, default_format)
    if "reversed" in attributes:
        element.next_number, element.step = sum(child.tag == "li" for child in node.iter()), -1
    element.next_number = _get_integer_attribute(attributes, "start", element.next_number)


def _get_number_format(attributes: Mapping[str, str | None], style: Style, default: str) -> str:
    names = [*style.get("list-style", "").split(), attributes.get("type") or ""]
    return next(filter(None, map(LIST_NUMBER_FORMATS.get, names)), default)


def _get_integer_attribute(attributes: Mapping[str, str | None], name: str, default: int) -> int:
    value = attributes.get(name) or ""
    return int(value) if re.fullmatch("[0-9]{1,6}", value) else default
