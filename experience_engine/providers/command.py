"""A model behind a command line, which gets `{"prompt", "schema"}` on stdin and prints its answer."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import IO

from experience_engine.core.lessons import make_id
from experience_engine.core.records import SHORT_ID
from experience_engine.core.redact import redact, redact_lines
from experience_engine.core.words import shorten
from experience_engine.providers.base import LONGEST_REPLY, ProviderError, Schema

_FOLDER_PREFIX = "experience-model-run-"

# The watcher reads a pipe that only we hold open. However we end, it then ends the whole process group.
_SUPERVISOR = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec /bin/sh -c "$1" <&2 2>"$2" 3<&-'


def is_models_folder(folder: str) -> bool:
    """Tells whether the command was run there. If it is an agent, its session must not be learned from."""
    return f"/{_FOLDER_PREFIX}" in folder


class CommandBrain:
    def __init__(self, command: str, timeout: float) -> None:
        self.name = f"command:{make_id(command)[:SHORT_ID]}"  # the line itself may hold a key
        self._command = command
        self._timeout = timeout

    def ask(self, prompt: str, schema: Schema | None = None) -> str:
        if not self._command.strip():
            raise ProviderError("The command provider has no command. Set brain_command.")
        with (
            tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX, ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as request,
            tempfile.TemporaryFile() as output,
            tempfile.NamedTemporaryFile() as errors,
        ):
            request.write(json.dumps({"prompt": redact_lines(prompt), "schema": schema}).encode())
            request.seek(0)
            status = self._run(folder, request, output, errors.name)
            reply, complaint = _start_of(output), _start_of(errors)
        if status:
            said = shorten(redact(complaint or reply), 200)
            raise ProviderError(f'brain_command ended with status {status}: "{said}". Try it in a terminal.')
        if not reply:
            raise ProviderError("brain_command printed nothing. It must print its answer as JSON.")
        return reply

    def _run(self, folder: str, request: IO[bytes], output: IO[bytes], errors: str) -> int:
        # Our own settings may hold keys, which the command has no use for.
        env = {name: value for name, value in os.environ.items() if not _is_our_secret(name)}
        # The request comes in as stderr, because a POSIX shell can name only descriptors 0 to 9.
        with subprocess.Popen(
            ["/bin/sh", "-c", _SUPERVISOR, "sh", self._command, errors],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=request,
            cwd=folder,
            env=env,
            start_new_session=True,
        ) as process:
            try:
                return process.wait(self._timeout)
            except subprocess.TimeoutExpired:
                raise ProviderError(
                    f"brain_command did not answer within {self._timeout:g} seconds. Raise brain_timeout."
                ) from None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)


def _is_our_secret(name: str) -> bool:
    return name.startswith("EXPERIENCE_") and name.endswith(("_KEY", "_PASSPHRASE", "_DATABASE_URL"))


def _start_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(LONGEST_REPLY).decode(errors="replace").strip()
