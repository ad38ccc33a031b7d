"""The environment that tests, and the processes that they start, run in."""

import os
import socket
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("EXPERIENCE_TEST_TOOLS", REPOSITORY / ".tools"))
"""Where `tests/install-tools.sh` puts outside programs and models."""
IN_CI = bool(os.environ.get("CI"))

_ALLOWED = ("LANG", "LC_", "HF_HUB_", "SSL_", "REQUESTS_CA_BUNDLE", "PIP_", "TMPDIR")
_INHERITED = {name: value for name, value in os.environ.items() if name.startswith(_ALLOWED)}
# The developer's own PATH could lead to their agents; this one leads to the system and to us.
_PATH = os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"])


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def isolated_environment(home):
    return {
        **_INHERITED,
        "PATH": _PATH,
        "HOME": str(home),
        "EXPERIENCE_HOME": str(home / "xp"),
        "EXP_SERVER_PORT": str(free_port()),
        "FASTEMBED_CACHE_PATH": str(TOOLS / "models"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    }


def missing(what):
    """A missing outside program skips a user's test and fails it in CI."""
    reason = f"{what} is not installed; tests/install-tools.sh installs it"
    (pytest.fail if IN_CI else pytest.skip)(reason)
