"""Read labelled corpora, and score a model's annotations against them."""
