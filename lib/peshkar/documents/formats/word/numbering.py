"""Compute Word's automatic paragraph numbers, which a DOCX stores as rules and not as text."""

import re
from collections import defaultdict
from typing import Any

from peshkar.documents.formats.list_labels import format_list_number
from peshkar.documents.formats.word.elements import get_property_value, index_children


class ParagraphNumbering:
    """The list counters of a document. A list (`w:num`) refers to a `w:abstractNum` definition."""

    def __init__(self, numbering_roots: list[Any], style_roots: list[Any]) -> None:
        self._lists = index_children(numbering_roots, "num", "numId")
        self._styles = index_children(style_roots, "style", "styleId")
        definitions = index_children(numbering_roots, "abstractNum", "abstractNumId")
        self._levels = {
            definition_id: index_children([definition], "lvl", "ilvl")
            for definition_id, definition in definitions.items()
        }
        self._counters: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._started_levels: set[tuple[Any, int]] = set()

    def format_next_number(self, paragraph: Any) -> str:
        """Return the number of `paragraph`, or "". Call once per paragraph, in document order."""
        list_element = self._lists.get(self._resolve_property(paragraph, "numId"))
        definition_id = get_property_value(list_element, "abstractNumId")
        depth = int(self._resolve_property(paragraph, "ilvl") or 0) if definition_id else 0
        levels = self._levels.get(definition_id, {})
        if str(depth) not in levels or get_property_value(levels[str(depth)], "numFmt") == "bullet":
            return ""
        counters = self._increment_counter(list_element, definition_id, depth)

        def format_placeholder(match: re.Match[str]) -> str:
            number_format = get_property_value(levels.get(str(int(match[1]) - 1)), "numFmt")
            return format_list_number(
                counters.get(int(match[1]) - 1, 1), number_format or "decimal"
            )

        return re.sub(
            r"%([1-9])", format_placeholder, get_property_value(levels[str(depth)], "lvlText") or ""
        )

    def _resolve_property(self, paragraph: Any, name: str) -> str | None:
        """Return the numbering property `name` of `paragraph`, or of up to 10 inherited styles."""
        value = get_property_value(paragraph, "pPr", "numPr", name)
        style = self._styles.get(get_property_value(paragraph, "pPr", "pStyle"))
        for _ in range(10):
            if value is not None or style is None:
                break
            value = get_property_value(style, "pPr", "numPr", name)
            style = self._styles.get(get_property_value(style, "basedOn"))
        return value

    def _increment_counter(
        self, list_element: Any, definition_id: str | None, depth: int
    ) -> dict[int, int]:
        """Return the counters by depth. Lists of one definition share them, unless one restarts."""
        counters = {
            level: count for level, count in self._counters[definition_id].items() if level <= depth
        }
        override = index_children([list_element], "lvlOverride", "ilvl").get(str(depth))
        start_override = get_property_value(override, "startOverride")
        if start_override and (list_element, depth) not in self._started_levels:
            counters[depth] = int(start_override)
        elif depth in counters:
            counters[depth] += 1
        else:
            counters[depth] = int(
                get_property_value(self._levels[definition_id][str(depth)], "start") or 1
            )
        self._started_levels.add((list_element, depth))
        self._counters[definition_id] = counters
        return counters
