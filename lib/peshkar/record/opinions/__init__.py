"""The opinions of a judgment: their authors, their spans and their relation to the decision."""
