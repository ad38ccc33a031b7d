"""`encrypt`, `decrypt` and `unlock`, as a user runs them."""

import os
import pty
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.product import eventually
from tests.support.story import Story

PASSPHRASE = "crème brûlée, twice"
PLANTED = ("zanzibar", "quokka", "marzipan", "nebuchadnezzar", "timbuktu")


def plant(xp):
    """A word each in a command, an error, a request, a rule and a project's name."""
    story = Story(xp.project).says("List the marzipan releases")
    story.fails("helm list --zanzibar", "Error: unknown flag: --zanzibar (quokka)").runs("helm list")
    xp.learn(story, Story("/home/dev/timbuktu").runs("make"))
    xp.call("remember", text="Never wake nebuchadnezzar")


def readable(xp):
    return {word for content in xp.files().values() for word in PLANTED if word.encode() in content.lower()}


def lessons(xp):
    xp.run("start")
    return sorted(line for line in xp.call("export") if line.startswith('{"kind":"lesson"'))


def with_passphrase(xp, *command, passphrase=PASSPHRASE, check=True):
    return xp.run(*command, input=f"{passphrase}\n", check=check)


def test_nothing_is_readable_in_any_file_and_everything_still_works(xp, keyring):
    plant(xp)
    before = lessons(xp)
    xp.run("stop")
    xp.home.backups.mkdir()
    shutil.copy(xp.home.database, xp.home.backups / "format-0.db")
    xp.home.log_file.with_suffix(".log.1").write_text("evolution: a strategy choked on zanzibar")
    assert readable(xp) == set(PLANTED)

    said = xp.run("encrypt").stdout
    [entry] = keyring.iterdir()
    assert entry.suffix[1:] in said
    assert readable(xp) == set()
    assert "already encrypted" in xp.run("encrypt").stdout

    xp.run("stop")
    assert lessons(xp) == before  # the new daemon found the key by itself
    assert "(encrypted)" in xp.run("status").stdout
    assert "zanzibar" in xp.before("helm list --zanzibar")
    assert "nebuchadnezzar" in xp.run("search", "nebuchadnezzar").stdout
    xp.learn(Story(xp.project).fails("gh pr diff --quokka", "unknown flag: --quokka").runs("gh pr diff"))
    assert readable(xp) == set()
    key = entry.read_text()
    assert not any(key.encode() in it or bytes.fromhex(key) in it for it in xp.files().values())

    before = lessons(xp)
    xp.run("decrypt")
    entry.unlink()
    xp.run("stop")
    assert lessons(xp) == before
    assert readable(xp) == set(PLANTED)


def test_a_locked_daemon_says_so_and_catches_up_once_it_has_the_right_passphrase(xp):
    xp.configure('agents = ["claude"]')
    plant(xp)
    with_passphrase(xp, "encrypt", "--passphrase")
    xp.run("stop")
    sealed = xp.home.database.read_bytes()

    assert "experience unlock" in xp.run("start").stdout
    assert "experience unlock" in xp.hook("SessionStart")["systemMessage"]
    assert "needs its passphrase" in xp.run("doctor", check=False).stdout
    assert xp.before("helm list --zanzibar") == ""
    xp.transcript(Story(xp.project).fails("gh pr diff --stat", "unknown flag: --stat").runs("gh pr diff"))
    for command in ("unlock", "decrypt"):
        refused = with_passphrase(xp, command, passphrase="a wrong one", check=False)
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "does not open the store, and nothing was changed" in refused.stderr
    assert xp.home.database.read_bytes() == sealed
    assert "--stat" not in str(xp.files())

    with_passphrase(xp, "unlock", passphrase="cre\u0300me bru\u0302le\u0301e, twice\r")
    assert xp.before("helm list --zanzibar")
    assert eventually(lambda: xp.before("gh pr diff --stat"))
    assert with_passphrase(xp, "decrypt", passphrase="a wrong one", check=False).returncode == 1
    assert xp.connection.status()["encrypted"]
    assert not any(b"twice" in content for content in xp.files().values())


def test_a_service_gives_the_passphrase_in_a_variable(xp):
    xp.env["EXPERIENCE_PASSPHRASE"] = PASSPHRASE
    plant(xp)
    xp.run("encrypt")
    xp.run("stop")
    assert len(xp.json("list")) == 2
    assert not any(b"twice" in content for content in xp.files().values())
    xp.run("stop")
    xp.env["EXPERIENCE_PASSPHRASE"] = "a wrong one"
    assert "does not open the store" in xp.run("start").stdout


def test_at_a_terminal_a_new_passphrase_is_asked_for_twice_and_never_shown(xp):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "experience_engine", "encrypt", "--passphrase"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=xp.env, start_new_session=True, **streams):
        os.close(theirs)
        screen = b""
        for prompt in (b"Passphrase:", b"confirmation:", b"recover"):
            while prompt not in screen:
                screen += os.read(ours, 1000)
            if prompt.endswith(b":"):
                os.write(ours, f"{PASSPHRASE}\n".encode())
    os.close(ours)
    assert b"twice" not in screen
    assert "unlocked" in with_passphrase(xp, "unlock").stdout


@pytest.mark.parametrize(
    ("backend", "options", "typed", "complaint"),
    [
        ("fail", [], "", "encrypt --passphrase"),
        ("null", [], "", "did not keep the key"),
        ("fail", ["--passphrase"], "", "No passphrase was given"),
        ("fail", ["--passphrase"], "short\n", "at least 8"),
    ],
)
def test_with_no_safe_key_nothing_is_encrypted(xp, backend, options, typed, complaint):
    xp.env["PYTHON_KEYRING_BACKEND"] = f"keyring.backends.{backend}.Keyring"
    assert complaint in xp.run("encrypt", *options, input=typed, check=False).stderr
    assert not xp.connection.status()["encrypted"]


def test_a_keyring_that_is_locked_or_has_lost_the_key_is_named(xp, keyring):
    plant(xp)
    xp.run("encrypt")
    xp.run("stop")
    (lock := keyring.with_name("keyring-locked")).touch()
    xp.run("start")
    assert "Unlock the keyring" in xp.hook("SessionStart")["systemMessage"]
    lock.unlink()
    [entry] = keyring.iterdir()
    aside = entry.rename(keyring / "aside")
    assert f"no key {entry.suffix[1:]}" in xp.run("unlock", check=False).stderr
    aside.rename(entry)
    xp.run("unlock")
    assert xp.before("helm list --zanzibar")


def test_a_changed_record_is_reported_and_never_becomes_advice(xp, keyring):
    plant(xp)
    xp.run("encrypt")
    xp.run("stop")
    with closing(sqlite3.connect(xp.home.database)) as database, database:
        id, body = database.execute("SELECT id, body FROM records WHERE kind = 'lesson'").fetchone()
        database.execute("UPDATE records SET body = ? WHERE id = ?", (body[:-1] + bytes([body[-1] ^ 1]), id))
    assert f"{id} cannot be read: it was changed" in xp.run("doctor", check=False).stdout
    assert xp.before("helm list --zanzibar") == ""
    with closing(sqlite3.connect(xp.home.database)) as database, database:
        database.execute("DELETE FROM records WHERE id = ?", (id,))  # as the message says
    eventually(lambda: xp.connection.status().get("lessons") == 1)


DYING_DAEMON = """
import os, sys, sqlalchemy
from experience_engine.cli import main
fatal = sys.argv.pop()
@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def die(connection, cursor, statement, *_):
    if fatal in statement:
        os.kill(os.getpid(), 9)
main()
"""


@pytest.mark.parametrize(("statement", "encrypted"), [("SET key_check", False), ("VACUUM", True)])
def test_a_kill_during_conversion_loses_neither_a_lesson_nor_the_key(xp, keyring, statement, encrypted):
    plant(xp)
    before = lessons(xp)
    xp.run("stop")
    with subprocess.Popen([sys.executable, "-c", DYING_DAEMON, "serve", statement], env=xp.env) as daemon:
        try:
            eventually(xp.connection.status)
            assert "Run the command again" in xp.run("encrypt", check=False).stderr
            assert daemon.wait(60) == -signal.SIGKILL
        finally:
            daemon.kill()
    assert lessons(xp) == before
    assert xp.connection.status()["encrypted"] == encrypted
    assert readable(xp) == (set() if encrypted else set(PLANTED))
