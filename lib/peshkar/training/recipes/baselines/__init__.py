"""Recipes for the systems of TeamUnibo and NLP-Titan (SemEval-2023, task 6)."""
