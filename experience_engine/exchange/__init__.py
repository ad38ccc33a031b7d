"""Lessons on their way out of a store and into one: shared, exported, a team's, or from the Node engine."""
