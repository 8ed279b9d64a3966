"""Split a text into chunks and merge their predictions. This package loads no model."""
