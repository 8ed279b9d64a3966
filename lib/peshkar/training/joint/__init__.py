"""The batches, losses and training procedure of a joint network."""
