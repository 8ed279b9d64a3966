"""The training loop, with its seeding, checkpoints, prefetching and progress logging."""
