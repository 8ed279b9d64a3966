"""Networks on any transformers encoder: the TeamUnibo and NLP-Titan baselines, and the teachers."""
