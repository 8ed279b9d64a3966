"""The disposition of a case, and the operative sentence that states it."""
