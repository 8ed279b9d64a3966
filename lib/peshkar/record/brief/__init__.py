"""The brief: an extractive summary of a judgment."""
