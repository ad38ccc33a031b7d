"""Words for failures that nobody raised on purpose: the machine's, and our own bugs."""

from __future__ import annotations

import errno
import platform
import traceback

from experience_engine import __version__
from experience_engine.core.errors import ExperienceError

_UNWRITABLE = "Make it writable, or set EXPERIENCE_HOME to a folder that is."
_REMEDIES = {
    errno.ENOSPC: "Free some space on that disk.",
    errno.EDQUOT: "Free some space on that disk.",
    errno.EFBIG: "Raise the limit on file size (`ulimit -f`).",
    errno.EROFS: _UNWRITABLE,
    errno.EACCES: "Check its owner and permissions.",
}


def explain(error: BaseException) -> str:
    """The cause and the remedy. An unexpected error's own text is left out: it may quote a transcript."""
    if isinstance(error, ExperienceError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}. {_REMEDIES.get(error.errno, '')}".strip()
    return f"Unexpected {type(error).__name__}, which is a bug. `experience status` says where the log is."


def bug_report(error: BaseException) -> str:
    """Where an error came from, without the values that it was about."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    cause = f"{bug_report(error.__cause__)}\n" if error.__cause__ else ""
    versions = f"experience-engine {__version__}, Python {platform.python_version()}"
    return f"{cause}{frames}{type(error).__name__} ({versions}, {platform.system()})"
