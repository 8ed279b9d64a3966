"""The code that runs in the model processes of Triton, and the tensors that they exchange."""
