"""Look up WordprocessingML elements."""

from typing import Any

# The `w:` namespace of WordprocessingML, as a tag prefix in Clark notation.
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def get_property_value(element: Any, *path: str) -> str | None:
    """Return the `w:val` attribute of the descendant of `element` at `path`, or None."""
    descendant = None if element is None else element.find("/".join(W + name for name in path))
    value: str | None = None if descendant is None else descendant.get(W + "val")
    return value


def index_children(roots: list[Any], tag: str, attribute: str) -> dict[str | None, Any]:
    return {child.get(W + attribute): child for root in roots for child in root.iterfind(W + tag)}
