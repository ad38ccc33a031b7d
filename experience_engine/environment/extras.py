"""Optional packages (providers' clients, database drivers): which are needed, and how each is installed."""

from __future__ import annotations

import os
import shlex
import sys
from importlib.util import find_spec

MODULES = {
    "anthropic": "anthropic",
    "chroma": "chromadb",
    "openai": "openai",
    "postgres": "psycopg",
    "vertex": "google.genai",
}
"""The module that each extra of `pyproject.toml` provides."""


def install_command(extra: str) -> list[str]:
    """Returns the command that adds an extra to this environment.

    It names the extra's packages and not ours, which may have come from a clone that is gone.
    """
    from importlib.metadata import distribution  # slow to import, and seldom needed

    ours = distribution("experience-engine")
    declared = (line.partition(";") for line in ours.requires or ())
    packages = [package.strip() for package, _, marker in declared if marker.strip() == f"extra == '{extra}'"]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", *packages]
    if (ours.read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable, *packages]
    # `setup.sh` makes an environment with no pip of its own when the system's Python has one.
    return [os.path.realpath(sys.executable), "-m", "pip", "--python", sys.executable, "install", *packages]


def explain_missing(user: str, extra: str) -> str:
    """Says that `user` needs an extra, and gives the command that installs it."""
    return f"{user} needs the `{extra}` extra. Install it with: {shlex.join(install_command(extra))}"
