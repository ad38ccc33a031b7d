"""Why the store cannot be used."""

from experience_engine.core.errors import ExperienceError


class StoreError(ExperienceError):
    """The store cannot be opened, read or written. Whatever was not saved is still waiting."""

    is_spooled = False
    """The changes are safe in a local file until the server can take them."""


class LockedError(StoreError):
    """The store is encrypted, and its key is missing or wrong."""
