"""Setting up, checking and uninstalling."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.asking import wrong_tool
from tests.support.isolation import REPOSITORY

THEIRS = """{
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
}
"""


@pytest.fixture
def settings(xp):
    path = Path(xp.env["HOME"], ".claude", "settings.json")
    path.parent.mkdir()
    path.write_text(THEIRS)
    return path


def at_a_terminal(xp, keys):
    ours, theirs = pty.openpty()
    os.write(ours, keys.encode())
    command = [sys.executable, "-m", "experience_engine", "setup"]
    try:
        return subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=120).stdout
    finally:
        os.close(ours)
        os.close(theirs)


def test_setup_learns_shows_lessons_repeats_harmlessly_and_is_undone_exactly(xp, settings):
    xp.transcript(wrong_tool(root=xp.project))
    assert "pnpm add" in xp.run("setup", "--yes").stdout
    assert "pnpm add" in xp.before("npm install a")
    assert "say done" in (installed := settings.read_text())
    assert "Changed" not in xp.run("setup", "--yes").stdout
    assert settings.read_text() == installed
    assert "its hook answers" in xp.run("doctor").stdout

    xp.run("uninstall")
    assert settings.read_text() == THEIRS
    assert not xp.connection.pid()
    assert len(xp.json("list")) == 1
    assert "add --yes" in xp.run("uninstall", "--purge", check=False).stderr
    assert xp.home.database.exists()
    xp.run("uninstall", "--purge", "--yes")
    assert not xp.home.data_folder.exists()


def test_the_wizard_shows_the_change_and_takes_no_for_an_answer(xp, settings):
    assert "experience-hook" in at_a_terminal(xp, "n\nn\nd\nn\n")
    assert settings.read_text() == THEIRS
    assert "Advice is live" in at_a_terminal(xp, "\n" * 4)


def test_with_no_terminal_and_no_yes_it_runs_the_demo_and_changes_nothing(xp, settings):
    printed = xp.run("setup").stdout
    assert "RedisConnection" in printed
    assert "add --yes" in printed
    assert settings.read_text() == THEIRS
    assert not xp.home.data_folder.exists()


def test_a_file_that_does_not_parse_is_left_alone_and_the_other_agents_are_connected(xp, settings):
    settings.write_text("{ nope")
    done = xp.run("setup", "--yes", "--agent", "claude", "--agent", "codex", check=False)
    assert "left alone" in done.stderr
    assert "trust our hooks" in done.stdout
    assert settings.read_text() == "{ nope"


def test_the_login_service_and_the_mcp_server_come_and_go(xp, settings):
    home = Path(xp.env["HOME"])
    xp.run("setup", "--yes", "--service", "--mcp")
    assert any(str(xp.home.start_file) in path.read_text() for path in home.rglob("experience-engine.*"))
    assert json.loads((home / ".claude.json").read_text())["mcpServers"]["experience"]["args"][-1] == "mcp"
    xp.run("uninstall")
    assert not list(home.rglob("experience-engine.*"))


def test_without_the_embedding_model_triggers_and_search_work_and_doctor_says_what_is_missing(xp, settings):
    xp.env |= {"FASTEMBED_CACHE_PATH": str(xp.project / "empty"), "HF_HUB_OFFLINE": "1"}
    xp.transcript(wrong_tool(root=xp.project))
    xp.run("setup", "--yes")
    assert xp.before("npm install a")
    assert "pnpm add" in xp.run("search", "npm install").stdout
    assert "Triggers still work" in xp.run("doctor").stdout


def test_the_wheel_works_outside_the_checkout(xp, settings, tmp_path):
    """Its dependencies are borrowed from the tests' environment."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=REPOSITORY,
        check=True,
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", *tmp_path.glob("*.whl"), site], check=True)
    (site / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))

    def run(*arguments):
        command = [tmp_path / "venv/bin/python", "-m", "experience_engine", *arguments]
        return subprocess.run(command, cwd=xp.project, capture_output=True, text=True, check=True).stdout

    xp.transcript(wrong_tool(root=xp.project))
    assert "Advice is live" in run("setup", "--yes", "--agent", "claude", "--agent", "opencode")
    assert str(tmp_path / "venv") in settings.read_text()
    assert f"{site}/experience_engine/_shipped/extension\n" in run("extension")
    assert "Principle: Use `AddScoped`" in run("demo")


def test_setup_adds_the_hook_that_release_1_lacked_and_leaves_its_entries_as_they_are(xp):
    path = Path(xp.env["HOME"], ".codex", "hooks.json")
    xp.run("setup", "--yes", "--agent", "codex")
    hooks = json.loads(path.read_text())["hooks"]
    del hooks["Stop"]
    path.write_text(old := json.dumps({"hooks": hooks}, indent=2))
    assert "hooks are missing" in xp.run("doctor").stdout

    xp.run("setup", "--yes", "--agent", "codex")

    assert path.read_text().startswith(old.removesuffix("\n  }\n}"))
    assert list(json.loads(path.read_text())["hooks"]) == [*hooks, "Stop"]
    assert "hooks are missing" not in xp.run("doctor").stdout
