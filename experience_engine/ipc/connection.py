"""The command line's way to the daemon: it finds it, starts it, asks it and stops it."""

from __future__ import annotations

import fcntl
import http.client
import json
import os
import signal
import socket
import time
from contextlib import suppress
from typing import Any

from experience_engine import __version__
from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.environment.home import Home, find_home

_START_SECONDS = 60
_STOP_SECONDS = 10
_STATUS_SECONDS = 5


class NotRunningError(ExperienceError):
    """Nothing listens on the daemon's socket."""


class Connection:
    def __init__(self, home: Home | None = None) -> None:
        self.home = home or find_home()

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """Runs one of the daemon's control operations, starting the daemon if need be."""
        return self.request("POST", f"/control/{operation}", arguments)

    def request(self, method: str, path: str, body: object = None) -> Any:
        self.start()
        return self.send(method, path, body)

    def status(self) -> dict[str, Any] | None:
        """Returns the daemon's status, or None if it is not running."""
        try:
            found: dict[str, Any] = self.send("GET", "/daemon/status", timeout=_STATUS_SECONDS)
        except NotRunningError:
            return None
        return found

    def start(self) -> dict[str, Any]:
        """Returns the status of a daemon that is running and not older than this package."""
        status = self.status()
        if status and _release(status["version"]) < _release(__version__):
            self.stop()
            status = None
        return status or self._spawn()

    def require_saved(self) -> None:
        """Raises `ExperienceError` if stopping the daemon would lose a change that a person made."""
        try:
            found = self.status()
        except ExperienceError:  # a daemon that hangs can only be stopped
            return
        if found and found.get("unsaved") and (trouble := found["troubles"].get("store")):
            raise ExperienceError(
                f"The daemon is still running, because it holds a change of yours that is not saved yet. "
                f"{trouble} Then run this again, or run `experience stop --force` and lose the change."
            )

    def stop(self) -> bool:
        """Stops the daemon, and says whether there was one. A hung daemon is killed."""
        pid = self.pid()
        for number in (signal.SIGTERM, signal.SIGKILL) if pid else ():
            with suppress(ProcessLookupError):
                os.kill(pid, number)
            deadline = time.monotonic() + _STOP_SECONDS
            while self.pid() == pid and time.monotonic() < deadline:
                time.sleep(0.02)
            if self.pid() != pid:
                break
        return bool(pid)

    def pid(self) -> int:
        """Returns the id of the process that holds the daemon's lock, or 0."""
        try:
            with self.home.lock_file.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(self.home.lock_file.read_text() or 0)
        except (FileNotFoundError, NotADirectoryError):
            pass
        return 0

    def send(self, method: str, path: str, body: object = None, timeout: float | None = None) -> Any:
        client = http.client.HTTPConnection("localhost")
        client.sock = socket.socket(socket.AF_UNIX)
        client.sock.settimeout(timeout)
        try:
            client.sock.connect(os.fspath(self.home.socket))
            client.request(method, path, None if body is None else json.dumps(body).encode())
            response = client.getresponse()
            data = json.loads(response.read() or b"null")
        except (FileNotFoundError, ConnectionRefusedError, NotADirectoryError):
            raise NotRunningError("The daemon is not running. Run `experience start`.") from None
        except ConnectionError:
            raise NotRunningError("The daemon stopped before it answered. Run the command again.") from None
        except (TimeoutError, BlockingIOError, http.client.HTTPException, ValueError):
            raise ExperienceError(
                "The daemon does not answer. Run `experience stop`, then `experience start`."
            ) from None
        finally:
            client.close()
        if response.status >= 400:
            raise (NotFoundError if response.status == 404 else ExperienceError)(data["error"])
        return data

    def _spawn(self) -> dict[str, Any]:
        import subprocess

        from experience_engine.ipc.launcher import own_command, places

        self.home.prepare()
        self.home.stopped_file.unlink(missing_ok=True)
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            # The daemon lets go of this pipe once it is serving, or by exiting.
            process = subprocess.Popen(
                own_command("serve", "--detached"),
                env={**os.environ, **places(self.home)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            assert process.stderr
            with process.stderr:
                complaint = process.stderr.read().decode(errors="replace").strip()
            while not (status := self.status()) and self.pid() and time.monotonic() < deadline:
                time.sleep(0.05)  # another one won the race, and is still starting
            if status:
                return status
            if complaint:
                raise ExperienceError(complaint.removeprefix("Error: "))
        raise ExperienceError(
            f"The daemon did not start. Run `experience stop`, and see {self.home.log_file}."
        )


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]
