"""Inside an agent's sandbox, a refusal by the system is explained."""

import errno
import os

from experience_engine.environment.faults import explain


def test_a_forbidden_socket_is_put_down_to_the_sandbox():
    assert "outside the sandbox" in explain(OSError(errno.EPERM, "Operation not permitted"))


def test_a_read_only_folder_is_put_down_to_the_sandbox_only_inside_one():
    error = OSError(errno.EROFS, "Read-only file system", "/data")
    assert "sandbox" not in explain(error)
    os.environ["CODEX_SANDBOX_NETWORK_DISABLED"] = "1"
    assert "outside the sandbox" in explain(error)
