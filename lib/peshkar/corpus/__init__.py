"""Link the judgments of an output directory to each other, and report on them."""
