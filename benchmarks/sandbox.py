"""The product in a throw-away home, and the means to time it."""

from __future__ import annotations

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from experience_engine.demo.script import Script
from experience_engine.environment.home import find_home
from experience_engine.hosts.claude.writing import transcript_of
from experience_engine.ipc.connection import Connection
from experience_engine.ipc.launcher import hook_command, own_command

BARE = [sys.executable, "-I", "-S", "-c", "pass"]
_KEPT = ("LANG", "HF_HUB_", "SSL_", "FASTEMBED_")


class Sandbox:
    def __init__(self, folder: Path) -> None:
        self.env = {name: value for name, value in os.environ.items() if name.startswith(_KEPT)}
        self.env |= {"HOME": str(folder), "EXPERIENCE_HOME": str(folder / "xp"), "EXP_SERVER_PORT": "0"}
        self.env["PATH"] = os.defpath
        self.home = find_home(self.env)
        self.connection = Connection(self.home)
        self.history = folder / ".claude" / "projects"
        self.history.mkdir(parents=True)
        self.home.prepare()
        self.home.config_file.write_text('agents = ["claude"]\n')

    def write(self, scripts: Iterable[Script]) -> None:
        for script in scripts:
            (self.history / f"{script.session.id}.jsonl").write_text(transcript_of(script.batch))

    def spawn(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(own_command("serve"), env=self.env, stdout=subprocess.DEVNULL)

    def wait_until_read(self, meanwhile: Callable[[], object] = lambda: None) -> dict[str, Any]:
        """Returns the daemon's status once it has read the whole history and evolved."""
        while (
            not (status := self.connection.status()) or status["backlog"]["done"] < status["backlog"]["found"]
        ):
            meanwhile()
            time.sleep(0.05)
        return status

    @contextmanager
    def serving(self) -> Iterator[subprocess.Popen[bytes]]:
        with self.spawn() as daemon:
            try:
                while not self.connection.status():
                    assert daemon.poll() is None, "the daemon did not start"
                    time.sleep(0.02)
                yield daemon
            finally:
                daemon.terminate()

    def hook(self, tool: str, arguments: dict[str, str], folder: str) -> tuple[float, bytes]:
        """Runs the hook in a new session, and returns how long its process took and what it printed."""
        return self.timed(
            shlex.split(hook_command(self.home, "claude"))[:6], payload(tool, arguments, folder)
        )

    def timed(self, command: Sequence[str], given: bytes = b"") -> tuple[float, bytes]:
        began = time.perf_counter()
        printed = subprocess.run(
            command, input=given, env=self.env, stdout=subprocess.PIPE, check=True
        ).stdout
        return time.perf_counter() - began, printed


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as folder:
        yield Sandbox(Path(folder))


def payload(tool: str, arguments: dict[str, str], folder: str, session: str = "") -> bytes:
    call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
    return json.dumps({**call, "session_id": session or uuid.uuid4().hex, "cwd": folder}).encode()


def children_of(pid: int) -> list[int]:
    """Lists the processes that one has started: the workers and the embedder."""
    children: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            children += map(int, listing.read_text().split())
    return children


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """Measures the memory of a process and its children, on Linux. `VmHWM` is the peak of those alive."""
    try:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    except (FileNotFoundError, ProcessLookupError):  # a worker that has just ended
        return 0.0
    own = int(status.get(field, "0").split()[0]) / 1024
    return own + sum(megabytes(child, field) for child in children_of(pid))


def cpu_seconds(pid: int) -> float:
    """Reads the processor time of a process and of its children, running or ended, on Linux."""
    try:
        tasks = Path(f"/proc/{pid}/task").iterdir()
        own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
        times = psutil.Process(pid).cpu_times()
    except (FileNotFoundError, ProcessLookupError, psutil.NoSuchProcess):
        return cpu_seconds(pid) if psutil.pid_exists(pid) else 0.0  # a thread or a worker has just ended
    return own + times.children_user + times.children_system + sum(map(cpu_seconds, children_of(pid)))


def p99(seconds: Sequence[float]) -> float:
    return statistics.quantiles(seconds, n=100)[98]


def report(measure: str, value: float, baseline: float, target: float, unit: str = "ms") -> None:
    scale, ratio = 1000 if unit == "ms" else 1, value / baseline
    figures = f"{value * scale:8.1f} / {baseline * scale:7.1f} {unit:2} = {ratio:5.2f}"
    print(
        f"{measure:52} {figures}  (target {target:g}: {'met' if ratio <= target else 'MISSED'})", flush=True
    )
