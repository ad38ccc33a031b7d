"""One name for a git remote, however it is spelled."""

from __future__ import annotations

import re

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.+)", re.IGNORECASE)
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?([^/:]{2,}):(?!//)(.+)")


def normalise_remote(url: str) -> str:
    """Gives `host/owner/name`, whatever the protocol and without credentials. Empty for a local path."""
    found = _URL.fullmatch(url.strip()) or _SCP_ADDRESS.fullmatch(url.strip())
    if not found:
        return ""
    path = re.split(r"[?#]", found[2])[0].strip("/").removesuffix(".git")
    return f"{found[1]}/{path}".lower()
