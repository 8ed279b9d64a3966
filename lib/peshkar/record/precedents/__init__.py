"""The cases that a judgment cites."""
