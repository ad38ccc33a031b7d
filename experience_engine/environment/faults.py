"""Words for failures that nobody raised on purpose: the machine's, and our own bugs."""

from __future__ import annotations

import errno
import os
import platform
import traceback

from experience_engine import __version__
from experience_engine.core.errors import ExperienceError

_UNWRITABLE = "Make it writable, or set EXPERIENCE_HOME to a folder that is."
_SANDBOX_VARIABLES = ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX", "SANDBOX_RUNTIME")
_SANDBOXED = (
    "An agent's sandbox keeps commands from the daemon's socket and folder. Run this one outside the sandbox "
    "(the agent can ask to) or in your own terminal. Hooks and MCP tools are not affected."
)
_REMEDIES = {
    errno.ENOSPC: "Free some space on that disk.",
    errno.EDQUOT: "Free some space on that disk.",
    errno.EFBIG: "Raise the limit on file size (`ulimit -f`).",
    errno.EROFS: _UNWRITABLE,
    errno.EACCES: "Check its owner and permissions.",
}


def explain(error: BaseException) -> str:
    """Gives the cause and the remedy, but no unexpected error's own text, which may quote a transcript."""
    if isinstance(error, ExperienceError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        place = f": {error.filename}" if error.filename else ""
        remedy = _SANDBOXED if _is_sandbox_refusal(error) else _REMEDIES.get(error.errno, "")
        return f"{error.strerror}{place}. {remedy}".strip()
    return f"Unexpected {type(error).__name__}, which is a bug. `experience status` says where the log is."


def _is_sandbox_refusal(error: OSError) -> bool:
    if error.errno == errno.EPERM and not error.filename:  # nothing else forbids a socket in this way
        return True
    in_sandbox = any(os.environ.get(name) for name in _SANDBOX_VARIABLES)
    return in_sandbox and error.errno in (errno.EPERM, errno.EACCES, errno.EROFS)


def bug_report(error: BaseException) -> str:
    """Says where an error came from, without the values that it was about."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    cause = f"{bug_report(error.__cause__)}\n" if error.__cause__ else ""
    versions = f"experience-engine {__version__}, Python {platform.python_version()}"
    return f"{cause}{frames}{type(error).__name__} ({versions}, {platform.system()})"
