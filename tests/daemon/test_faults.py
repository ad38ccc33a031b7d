"""When the machine or the store is at fault, agents carry on and `doctor` says why."""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import experience_engine
from benchmarks import kills
from tests.support.asking import wrong_tool
from tests.support.product import eventually


def doctor(xp):
    done = xp.run("doctor", check=False)
    assert done.returncode == 1
    return done.stdout


def test_a_store_from_a_newer_version_is_refused_untouched(xp):
    xp.learn(wrong_tool(root=xp.project))
    xp.run("stop")
    with closing(sqlite3.connect(xp.home.database)) as database, database:
        database.execute("UPDATE store_migrations SET version = 99 WHERE version = 1")
    before = xp.home.database.read_bytes()
    assert "Upgrade Experience Engine" in doctor(xp)
    assert "format 99" in xp.hook("SessionStart")["systemMessage"]
    assert xp.before("npm install a") == ""
    xp.run("stop")
    assert xp.home.database.read_bytes() == before


def test_a_home_that_cannot_be_made_names_the_remedy(xp):
    xp.home.data_folder.write_text("a file is in the way")
    assert "Set EXPERIENCE_HOME to a writable folder" in doctor(xp)
    assert xp.hook("SessionStart") == {}


@pytest.mark.parametrize(("text", "cause"), [("gaurd = false", "gaurd"), ("guard = ", "must be TOML")])
def test_a_bad_setting_is_named_by_every_command(xp, text, cause):
    xp.configure(text)
    assert cause in xp.run("list", check=False).stderr
    assert cause in doctor(xp)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux changes another process's limits")
def test_with_no_room_to_write_advice_goes_on_and_nothing_is_lost(xp):
    xp.configure('agents = ["claude"]')
    pid = xp.connection.start()["pid"]
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    xp.transcript(wrong_tool(root=xp.project))
    assert "pnpm add" in eventually(lambda: xp.before("npm install a"))
    eventually(lambda: "store" in xp.connection.status()["troubles"])
    assert "free space" in doctor(xp)
    stopping = (("stop",), ("uninstall",), ("setup", "--yes", "--agent", "qwen"))
    for command in (("remember", "Never run `terraform destroy` here."), *stopping):
        done = xp.run(*command, check=False)
        assert done.returncode == 1
        assert "not saved yet" in " ".join(done.stderr.split())
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    eventually(lambda: "store" not in xp.connection.status()["troubles"])
    assert not xp.connection.status()["unsaved"]
    xp.configure("")
    os.kill(pid, 9)
    eventually(lambda: not xp.connection.pid())
    assert len(xp.json("list")) == 2


def test_a_daemon_older_than_the_package_is_replaced(xp, tmp_path):
    old = shutil.copytree(experience_engine.__path__[0], tmp_path / "experience_engine")
    (old / "__init__.py").write_text('__version__ = "0.0.1"')
    process = subprocess.Popen([sys.executable, "-m", "experience_engine", "serve"], cwd=tmp_path)
    try:
        assert eventually(xp.connection.status)["version"] == "0.0.1"
        assert "older than this package" in doctor(xp)
        assert xp.connection.status()["version"] == experience_engine.__version__
    finally:
        process.kill()
        process.wait()


def test_kills_while_learning_and_evolving_end_in_the_undisturbed_store(tmp_path):
    assert kills.soak(tmp_path, kills=4, sessions=150, seed=1).differences == []
