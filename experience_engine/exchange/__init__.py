"""Lessons on their way out of a store and into one: shared, exported, or from the Node engine."""
