"""Resolve the run properties that decide whether a run is displayed, and how."""

from functools import cache
from typing import Any

from peshkar.documents.formats.word.elements import W, get_property_value, index_children

type RunProperties = dict[str, str]

HIDING_PROPERTIES = ("vanish", "strike", "dstrike")
PROPERTY_NAMES = {
    W + name: name
    for name in (*HIDING_PROPERTIES, "color", "highlight", "shd", "vertAlign", "position", "rStyle")
}
FALSE_VALUES = ("0", "false", "off")
MAX_STYLE_DEPTH = 10


class RunStyles:
    def __init__(self, style_roots: list[Any]) -> None:
        self._styles = index_children(style_roots, "style", "styleId")
        self.get_style_properties = cache(self._resolve_style)

    def get_run_properties(self, run: Any, paragraph_properties: RunProperties) -> RunProperties:
        """Overlay the character style and the direct formatting of `run` on its paragraph's."""
        if not (properties := _read_properties(run)):
            return paragraph_properties
        style_properties = self.get_style_properties(properties.get("rStyle"))
        return paragraph_properties | style_properties | properties

    def _resolve_style(self, style_id: str | None) -> RunProperties:
        properties: RunProperties = {}
        for _ in range(MAX_STYLE_DEPTH):
            if (style := self._styles.get(style_id)) is None:
                break
            if has_shading(style):
                properties["shd"] = "clear"
            properties = _read_properties(style) | properties
            style_id = get_property_value(style, "basedOn")
        return properties


def _read_properties(element: Any) -> RunProperties:
    return {
        PROPERTY_NAMES[child.tag]: child.get(W + "val", "true")
        for properties in element.iterchildren(W + "rPr")
        for child in properties.iterchildren(*PROPERTY_NAMES)
    }


def has_shading(element: Any) -> bool:
    """Whether the paragraph or style `element` has a background colour other than white."""
    shading = element.find(f"{W}pPr/{W}shd")
    return shading is not None and shading.get(W + "fill", "auto").upper() not in ("AUTO", "FFFFFF")


def is_hidden(run: Any, properties: RunProperties) -> bool:
    """Whether `run` is hidden, struck out, or white on a white page."""
    if any(properties.get(name, "0") not in FALSE_VALUES for name in HIDING_PROPERTIES):
        return True
    if properties.get("color", "").upper() != "FFFFFF" or properties.keys() & {"highlight", "shd"}:
        return False
    # A table style, a shape or the page can provide a dark background.
    return run.getroottree().find(W + "background") is None and not any(
        ancestor.tag != W + "p" or has_shading(ancestor)
        for ancestor in run.iterancestors(W + "p", W + "tc", W + "txbxContent")
    )


def is_raised(properties: RunProperties) -> bool:
    position = properties.get("position", "0")  # In half-points.
    return properties.get("vertAlign") == "superscript" or (
        position.isdecimal() and int(position) >= 6
    )
