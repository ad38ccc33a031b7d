"""Experience Engine's hook: `python -I -S experience-hook HOST SOCKET`.

It carries the agent's bytes to the daemon and the answer back, and says nothing if anything goes wrong.
Every import and every line is paid for on each tool call, so it uses only modules that are built in.
"""

import _socket
import posix
import sys
import time

PATIENCE = 0.8
LARGEST = 1 << 24


def ask(host: str, path: str) -> bytes:
    payload = sys.stdin.buffer.read()
    if len(payload) > LARGEST:
        return b""
    deadline = time.monotonic() + PATIENCE
    daemon = _socket.socket(_socket.AF_UNIX)
    daemon.settimeout(PATIENCE)
    try:
        daemon.connect(path)
    except (FileNotFoundError, ConnectionRefusedError):
        revive(path)
        return b""
    head = (
        f"POST /hook/{host}?{time.process_time()} HTTP/1.0\r\n"
        f"Hook-Pid: {posix.getpid()}\r\nContent-Length: {len(payload)}\r\n\r\n"
    )
    daemon.sendall(head.encode() + payload)
    reply = b""
    while reply[-1:] != b"\0" and len(reply) < 1 << 16:
        daemon.settimeout(deadline - time.monotonic())
        reply += daemon.recv(1 << 16) or b"?\0"
    # The daemon frames its answer between these two bytes; anything else is not an answer.
    answer = reply.partition(b"\r\n\r\n\1")[2][:-1]
    return answer if answer[:1] == b"{" and answer[-1:] == b"}" else b""


def revive(path: str) -> None:
    folder = __file__.rpartition("/")[0]
    tried = folder + "/revived"
    if posix.access(path.rpartition("/")[0] + "/stopped", 0):
        return
    if posix.access(tried, 0) and abs(time.time() - posix.stat(tried).st_mtime) < 5:
        return
    open(tried, "w").close()
    # A host waits for as long as anything holds the hook's pipes.
    quiet = [(posix.POSIX_SPAWN_OPEN, fd, "/dev/null", posix.O_RDWR, 0) for fd in (0, 1, 2)]
    if not posix.fork():  # some builds of Python lack posix_spawn's own `setsid`
        posix.setsid()
        posix.posix_spawn("/bin/sh", ["sh", folder + "/start"], posix.environ, file_actions=quiet)


try:
    sys.stdout.buffer.write(ask(sys.argv[1], sys.argv[2]))
    sys.stdout.flush()
finally:
    posix._exit(0)  # whatever was raised, and without the interpreter's slow shutdown
