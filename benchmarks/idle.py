"""The daemon's size and processor time when idle, after a search, and over many hook calls. Linux only.

python -m benchmarks.idle
"""

from __future__ import annotations

import socket
import time

from benchmarks.generated import ROOT, word
from benchmarks.hook import fill
from benchmarks.sandbox import Sandbox, cpu_seconds, megabytes, payload, report, sandbox

_CALLS_A_SESSION = 200


def send(box: Sandbox, first: int, last: int) -> None:
    """Sends calls as the hook would, without a process for each. One in fifty draws advice."""
    for number in range(first, last):
        flag = word(12) if number % 50 == 0 else f"verbose{number}"
        body = payload(
            "Bash", {"command": f"tool{word(1)} deploy --{flag}"}, ROOT, f"s{number // _CALLS_A_SESSION}"
        )
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(box.home.socket))
            client.sendall(b"POST /hook/claude HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            assert client.makefile("rb").read().endswith(b"\0")


def main() -> None:
    with sandbox() as box:
        fill(box, 1000)
        with box.serving() as daemon:
            box.wait_until_read()
            before = cpu_seconds(daemon.pid)
            time.sleep(30)
            report("idle processor time / 1% of a core", cpu_seconds(daemon.pid) - before, 0.3, 1)
            report("idle with 1,000 lessons / 120 MB", megabytes(daemon.pid), 120, 1, "MB")
            send(box, 0, 10_000)
            warm = megabytes(daemon.pid)
            send(box, 10_000, 110_000)
            report("after 100,000 more hook calls / before", megabytes(daemon.pid), warm, 1.03, "MB")
            found = box.connection.send("POST", "/control/search", {"query": "shared state"})
            assert not found["trouble"], found["trouble"]
            report("after a semantic search / 350 MB", megabytes(daemon.pid), 350, 1, "MB")


if __name__ == "__main__":
    main()
