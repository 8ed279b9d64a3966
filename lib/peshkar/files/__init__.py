"""File operations that several packages share: decompression and atomic writes."""
