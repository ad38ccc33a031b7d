"""What the library raises."""

from experience_engine.core.errors import ExperienceError


class MemoryError(ExperienceError):
    """The base of the library's errors. It is unrelated to the built-in of the same name."""


class MigrationError(MemoryError):
    """A migration could not be registered or applied."""


class DecryptionError(MemoryError):
    """Sealed data was changed, or the key is not the one that sealed it."""
