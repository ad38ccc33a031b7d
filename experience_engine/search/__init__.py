"""Finds what the engine knows, by words and by meaning."""
