"""Model bundles, and the networks that compute scores from words."""
