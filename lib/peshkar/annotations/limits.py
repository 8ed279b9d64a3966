"""Size limits that all interfaces enforce."""

MAX_DOCUMENT_CHARACTERS = 20_000_000
# A longer predicted sentence is split at its most probable sentence starts.
MAX_SENTENCE_CHARACTERS = 2_000
# The limit for each span in the `sentences` option.
MAX_SENTENCE_SPAN_CHARACTERS = 32_000
