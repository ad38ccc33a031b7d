"""Notices that a program which was missing has been installed."""

from __future__ import annotations

import os
import sys


def installed_since(program: str, at: float) -> list[str]:
    """The copies on the PATH that are newer than `at`. An older one was out of the agent's reach."""
    own = os.path.dirname(sys.executable)
    paths = (os.path.join(folder, program) for folder in os.get_exec_path() if folder != own)
    return [path for path in paths if os.path.exists(path) and os.lstat(path).st_ctime > at]
