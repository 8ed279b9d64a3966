"""Run bundles in NVIDIA's Triton Inference Server, and call them there."""
