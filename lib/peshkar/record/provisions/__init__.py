"""Find the provisions in a judgment and link each to its statute."""
