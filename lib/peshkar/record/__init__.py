"""Build the case record from a judgment's sentences and entities."""

# The imports are lazy so that importing `peshkar.record.tables` compiles none of the patterns.
lazy from peshkar.annotations.request import StatuteTable
lazy from peshkar.record.build import build_record, build_requested_record
lazy from peshkar.record.statutes.catalogue import load_statutes, parse_statutes

__all__ = [
    "StatuteTable",
    "build_record",
    "build_requested_record",
    "load_statutes",
    "parse_statutes",
]
