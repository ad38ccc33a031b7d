"""The hook fails open, and brings back a dead daemon."""

import os
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from experience_engine.ipc.launcher import hook_command, write_launcher
from tests.support.asking import wrong_tool
from tests.support.product import Product, eventually


@contextmanager
def impostor(home, reply):
    """Listens where the daemon would. With no reply it never answers."""
    write_launcher(home)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(home.socket))
        listener.listen()

        def answer():
            with suppress(OSError), listener.accept()[0] as client:
                client.recv(65536)
                client.sendall(reply)

        if reply is not None:
            threading.Thread(target=answer, daemon=True).start()
        yield


@pytest.mark.parametrize(
    "reply",
    [
        None,
        b"",
        b"\xff" * 200_000,
        b'HTTP/1.1 500 Oops\r\n\r\n{"error": 1}',
        b'HTTP/1.1 200 OK\r\n\r\n\1{"cut": {}',
    ],
    ids=["hung", "empty", "noise", "error", "cut short"],
)
def test_a_daemon_that_hangs_or_talks_nonsense_is_met_with_silence(xp, reply):
    with impostor(xp.home, reply):
        assert xp.hook("SessionStart") == {}


@pytest.mark.parametrize(
    "payload", [b"", b"not json", b"[]", b"\xff\xfe", b"[" * 100_000, b"x" * 17_000_000], ids=range(6)
)
def test_a_bad_payload_is_met_with_silence(xp, payload):
    xp.run("start")
    done = subprocess.run(hook_command(xp.home, "claude"), shell=True, input=payload, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert xp.json("status")["troubles"] == {}


def test_a_deleted_installation_blocks_nothing_and_doctor_says_so(xp):
    xp.run("setup", "--yes", "--agent", "claude")
    xp.home.hook_file.unlink()
    assert xp.hook("SessionStart") == {}
    assert "which is gone. Run `experience setup --agent claude`" in xp.run("doctor", check=False).stdout


def test_twenty_hooks_at_a_stale_socket_start_one_daemon_that_still_knows_its_lessons(xp):
    xp.learn(wrong_tool(root=xp.project))
    killed = xp.connection.pid()
    os.kill(killed, signal.SIGKILL)
    eventually(lambda: not xp.connection.pid())
    assert xp.home.socket.exists()
    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(lambda _: xp.hook("SessionStart") == {}, range(20)))
    assert "pnpm add" in eventually(lambda: xp.before("npm install a"))
    eventually(lambda: daemons_of(xp) == [xp.connection.pid()])


def daemons_of(xp):
    listed = subprocess.run(["ps", "axeww", "-o", "pid=,command="], capture_output=True, text=True).stdout
    ours = (line for line in listed.splitlines() if f"EXPERIENCE_HOME={xp.home.data_folder}" in line)
    return [int(line.split()[0]) for line in ours if "serve --detached" in line]


def test_hooks_leave_a_stopped_daemon_stopped(xp):
    xp.run("start")
    xp.run("stop")
    assert xp.hook("SessionStart") == {}
    assert not (xp.home.folder / "revived").exists()
    assert xp.run("status", check=False).returncode == 3


def test_a_hung_daemon_blocks_nothing_and_doctor_names_the_remedy(xp):
    pid = xp.connection.start()["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert xp.hook("SessionStart") == {}
        assert "does not answer. Run `experience stop`" in xp.run("doctor", check=False).stdout
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("name", ["a home with 'quotes' $and spaces", "long-" * 40], ids=["spaces", "long"])
def test_an_awkward_home_path_works(env, name):
    env["EXPERIENCE_HOME"] = os.environ["EXPERIENCE_HOME"] = f"{env['HOME']}/{name}"
    xp = Product(env)
    try:
        xp.transcript(wrong_tool(root=xp.project))
        xp.run("setup", "--yes", "--agent", "claude")
        os.kill(xp.connection.pid(), signal.SIGKILL)
        assert "pnpm add" in eventually(lambda: xp.before("npm install a"))
    finally:
        xp.run("uninstall", "--purge", "--yes")


def test_a_busy_port_does_not_stop_the_hooks(xp):
    with socket.create_server(("127.0.0.1", int(xp.env["EXP_SERVER_PORT"]))):
        xp.learn(wrong_tool(root=xp.project))
        assert xp.before("npm install a")
        assert "EXP_SERVER_PORT" in xp.json("status")["troubles"]["port"]


def test_parallel_calls_are_refused_once_in_all(xp):
    xp.learn(*(wrong_tool(package, root=xp.project) for package in "abcd"))
    xp.run("evolve")
    with ThreadPoolExecutor(6) as pool:
        said = list(pool.map(lambda number: xp.before(f"npm install p{number}", "one-session"), range(6)))
    assert sum("was not run" in text for text in said) == 1


def test_pause_silences_and_resume_restores(xp):
    xp.learn(wrong_tool(root=xp.project))
    xp.run("pause")
    assert xp.before("npm install a") == ""
    xp.run("resume")
    assert xp.before("npm install a")


def test_a_session_that_moves_into_a_subfolder_keeps_its_project(xp):
    xp.learn(wrong_tool(root=xp.project))
    xp.hook("SessionStart", "roaming")
    assert "pnpm" in xp.before("npm install a", "roaming", cwd=str(xp.project / "web"))
