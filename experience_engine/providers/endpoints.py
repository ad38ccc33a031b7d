"""Reads an endpoint as people write it: a base URL, or the full URL of one call."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

_CALL = r"(?:/chat/completions|/embeddings|/messages)"
_ADDED_BY_CLIENT = {
    "openai": re.compile(rf"{_CALL}$"),
    "anthropic": re.compile(rf"(?:/v1)?{_CALL}?$"),
    "ollama": re.compile(rf"(?:/v1{_CALL}?|/api(?:/chat|/generate|/embed|/embeddings)?)$"),
}
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Endpoint:
    base: str
    query: dict[str, str]
    host: str
    """With its port. The only part that is shown, because any other may hold a key."""
    local: bool


def read_endpoint(url: str, api: str) -> Endpoint:
    """Raises `ValueError` if it is not the address of a web server."""
    url = url.strip()
    bare = api == "ollama" and "://" not in url  # as OLLAMA_HOST is written
    parts = urlsplit(f"http://{url}" if bare else url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url:
        raise ValueError("not a URL")
    location = f"{parts.netloc}:{_OLLAMA_PORT}" if bare and not parts.port else parts.netloc
    path = _ADDED_BY_CLIENT[api].sub("", parts.path.rstrip("/"))
    return Endpoint(
        base=f"{parts.scheme}://{location}{path}",
        query=dict(parse_qsl(parts.query)),
        host=location.rpartition("@")[2],
        local=parts.hostname in ("localhost", "127.0.0.1", "::1"),
    )
