"""Failures that a user can act on, as opposed to bugs."""


class ExperienceError(Exception):
    """An expected failure. Its message names the cause and the remedy, and is shown as it is."""


class NotFoundError(ExperienceError):
    """Nothing has the given id."""
