"""Stops coding agents from repeating their mistakes."""

__version__ = "0.1.0"
__all__ = ["Client", "ExperienceAPIError"]

TYPE_CHECKING = False  # importing `typing` for it would cost every command several milliseconds
if TYPE_CHECKING:
    from experience_engine.client import Client, ExperienceAPIError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from experience_engine import client

        return getattr(client, name)
