"""Find the statute titles in a judgment and resolve each to a statute."""
