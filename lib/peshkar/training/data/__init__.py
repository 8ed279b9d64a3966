"""Training examples: how they are read, labelled, sampled and augmented."""
