"""Embedding and language models, and the vector index."""
