"""The people and organisations that a judgment names."""
