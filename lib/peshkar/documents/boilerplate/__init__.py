"""Detect page boilerplate (headers, footers, page numbers and stamps) and footnotes."""

from peshkar.documents.boilerplate.layout import PageLayout, detect_layout

__all__ = ["PageLayout", "detect_layout"]
