"""Resolve the CSS properties that decide whether an element's text is displayed, and how."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
lazy import tinycss2
lazy from tinycss2.color3 import parse_color

type Style = Mapping[str, str]

PROPERTY_PATTERN = re.compile(
    r"""
    display | visibility | opacity | mso-hide | overflow | clip | position | left | top | bottom
    | (?:max-)?(?:height|width) | font-size | color | background(?:-color|-image)? | vertical-align
    | text-decoration(?:-line)? | text-indent | list-style(?:-type)?
    """,
    re.VERBOSE,
)
# Presentational attributes, and the properties that they set.
ATTRIBUTE_PROPERTIES = {"bgcolor": "background", "background": "background", "color": "color"}
SCREEN_MEDIA_PATTERN = re.compile(r"(?:^|,)\s*(?:only )?(?:all|screen)\s*(?:,|$)", re.IGNORECASE)
# The IDs, the classes and the element names of a selector.
SPECIFICITY_PATTERNS = [
    re.compile(pattern) for pattern in (r"#", r"[.\[:]", r"(?:^|[\s>+~])[a-zA-Z]")
]
INLINE_SPECIFICITY = (1000, 0, 0)
LENGTH_PATTERN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)")  # "-0.5" in "-0.5em"
# "rect(0 0 0 0)" or "rect(1px, 1px, 1px, 1px)"
EMPTY_CLIP_PATTERN = re.compile(r"rect\((?:\s*[01](?:px)?[\s,]*){4}\)")
OFF_SCREEN_OFFSET = -999


class Declaration(NamedTuple):
    is_important: bool
    specificity: tuple[int, ...]
    name: str
    value: str


class StyleResolver:
    """Applies the cascade of a page's `<style>` elements and `style` attributes."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._declarations: dict[int, list[Declaration]] = defaultdict(list)
        for element in tree.css("style"):
            if SCREEN_MEDIA_PATTERN.search(element.attributes.get("media") or "all"):
                rules = tinycss2.parse_stylesheet(element.text(), skip_comments=True)
                for selector, declarations in _iterate_rules(rules):
                    with suppress(SelectolaxError):  # A browser also ignores an invalid selector.
                        for node in tree.css(selector):
                            self._declarations[node.mem_id] += declarations

    def get_style(self, node: LexborNode, attributes: Mapping[str, str | None]) -> Style:
        """Return the properties that are declared for `node`, without inherited ones."""
        declarations = self._declarations.get(node.mem_id, [])
        if inline_style := attributes.get("style"):
            declarations = declarations + _parse_inline_style(inline_style)
        style = {
            ATTRIBUTE_PROPERTIES[name]: (attributes[name] or "").lower()
            for name in attributes.keys() & ATTRIBUTE_PROPERTIES
        }
        style.update(item[2:] for item in sorted(declarations, key=itemgetter(0, 1)))
        return style


def _iterate_rules(rules: list[Any]) -> Iterator[tuple[str, list[Declaration]]]:
    """Yield the selectors and declarations of the rules that apply on every screen."""
    for rule in rules:
        if rule.type == "qualified-rule" and _parse_declarations(rule.content, ()):
            prelude = tinycss2.serialize(rule.prelude)
            for selector in map(str.strip, [prelude] if "(" in prelude else prelude.split(",")):
                specificity = tuple(len(item.findall(selector)) for item in SPECIFICITY_PATTERNS)
                yield selector, _parse_declarations(rule.content, specificity)
        elif (
            rule.type == "at-rule"
            and rule.lower_at_keyword == "media"
            and SCREEN_MEDIA_PATTERN.search(tinycss2.serialize(rule.prelude))
        ):
            yield from _iterate_rules(tinycss2.parse_rule_list(rule.content or []))


@lru_cache(maxsize=1024)
def _parse_inline_style(inline_style: str) -> list[Declaration]:
    return _parse_declarations(inline_style, INLINE_SPECIFICITY)


def _parse_declarations(content: Any, specificity: tuple[int, ...]) -> list[Declaration]:
    return [
        Declaration(
            item.important,
            specificity,
            item.lower_name.removesuffix("-line").removesuffix("-type"),
            tinycss2.serialize(item.value).strip().lower(),
        )
        for item in tinycss2.parse_blocks_contents(content, skip_comments=True)
        if item.type == "declaration" and PROPERTY_PATTERN.fullmatch(item.lower_name)
    ]


def parse_length(style: Style, name: str, default: float) -> float:
    """Return the number in the property `name`, without its unit."""
    match = LENGTH_PATTERN.match(style.get(name, ""))
    return float(match[0]) if match else default


def is_removed(style: Style) -> bool:
    """Whether `style` hides or strikes out an element with all its descendants."""
    is_positioned = style.get("position") in ("absolute", "fixed", "relative")
    is_collapsed = style.get("overflow") in ("hidden", "clip") and any(
        style.get(name) == "1px" or parse_length(style, name, 1) == 0
        for name in ("height", "max-height", "width", "max-width")
    )
    offset_names = ("text-indent", "left", "top") if is_positioned else ("text-indent",)
    return (
        style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or "line-through" in style.get("text-decoration", "")
        or parse_length(style, "opacity", 1) == 0
        or is_collapsed
        or any(parse_length(style, name, 0) <= OFF_SCREEN_OFFSET for name in offset_names)
        or bool(EMPTY_CLIP_PATTERN.match(style.get("clip", "")))
    )


def is_raised(style: Style) -> bool:
    return (
        style.get("vertical-align") == "super"
        or (style.get("vertical-align") in ("top", "text-top") and "font-size" in style)
        or parse_length(style, "vertical-align", 0) > 0
        or (
            style.get("position") == "relative"
            and parse_length(style, "top", -parse_length(style, "bottom", 0)) < 0
        )
    )


class InheritedStyle(NamedTuple):
    """The properties that hide text unless a descendant overrides them.

    `background` is None if it is unknown: it is an image, or an external style sheet may set it.
    """

    color: str = "black"
    background: str | None = "white"
    is_invisible: bool = False
    has_zero_font_size: bool = False
    is_hidden: bool = False

    def apply_style(self, style: Style) -> InheritedStyle:
        color = style.get("color", self.color)
        background = style.get("background-color") or style.get("background")
        if background in (None, "none", "transparent", "inherit"):
            background = self.background
        if style.get("background-image", "none") != "none":
            background = None
        visibility = style.get("visibility")
        is_invisible = visibility in ("hidden", "collapse") if visibility else self.is_invisible
        has_zero_font_size = parse_length(style, "font-size", not self.has_zero_font_size) == 0
        is_hidden = is_invisible or has_zero_font_size or _lacks_contrast(color, background)
        return InheritedStyle(color, background, is_invisible, has_zero_font_size, is_hidden)


@lru_cache(maxsize=256)
def _lacks_contrast(color: str, background: str | None) -> bool:
    first, second = parse_color(color), parse_color(background or "")
    if not isinstance(first, tuple):
        return False
    return first[3] == 0 or (
        isinstance(second, tuple)
        and all(abs(a - b) < 0.04 for a, b in zip(first, second, strict=True))
    )
