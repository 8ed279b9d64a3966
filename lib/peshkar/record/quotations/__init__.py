"""The passages that a court quotes, with or without quotation marks."""
