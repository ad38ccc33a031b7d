"""A typed memory library: items, stores, wrappers and strategies."""
