"""What the commands look like: in a terminal of 80 columns, with NO_COLOR, in a pipe, and on Tab."""

import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress

from rich.cells import cell_len

from experience_engine.cli.terminal import clean
from tests.support.story import Story

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[349]\d|10\d)[;m]")
RULE = "Keep 日本語 [bold]and[/bold] :smile: as they are, " + "and go on at some length " * 8 + "to the end."


def in_terminal(xp, *arguments, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 80))
    command, shown = [sys.executable, "-m", "experience_engine", *map(str, arguments)], b""
    env = xp.env | {"TERM": "xterm-256color", **env}
    with subprocess.Popen(
        command, env=env, cwd=xp.project, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE
    ) as it:
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
        assert it.stderr.read() == b""
    return shown.decode()


def test_commands_fit_80_columns_and_are_plain_in_a_pipe(xp):
    story = (
        Story(xp.project)
        .fails("gh pr diff 1 --stat", "unknown flag: --stat")
        .runs("gh pr diff 1 --name-only")
    )
    xp.learn(story)
    id = xp.json("remember", RULE, "--command", "make deploy")["id"]
    for arguments, words in (
        (["stats"], "False alarms"),
        (["list"], "[bold]and[/bold] :smile:"),
        (["show", id], "to the end."),
        (["check", "make deploy"], "you stated it"),
        (["replay", xp.transcript(story)], "Repeats caught"),
        (["doctor"], "Run `experience setup`."),
        (["demo"], "RedisConnection"),
    ):
        shown, piped = clean(in_terminal(xp, *arguments)), xp.run(*arguments, check=False).stdout
        assert max(map(cell_len, shown.splitlines())) <= 80, shown
        assert words in " ".join(shown.split())
        assert words in piped
        assert not re.search(r"\x1b| $", piped, re.MULTILINE), piped


def test_a_list_is_clipped_in_a_terminal_and_whole_in_a_pipe(xp):
    xp.run("remember", RULE)
    _, *lines = clean(in_terminal(xp, "list")).splitlines()
    assert lines[-1].rstrip().endswith("…")
    assert len(lines) <= 3
    assert xp.run("list").stdout.splitlines()[1].endswith(RULE)


def test_no_color_is_honoured_and_wrapped_lines_keep_their_indent(xp):
    assert COLOUR.search(in_terminal(xp, "demo"))
    shown = in_terminal(xp, "demo", NO_COLOR="1")
    assert not COLOUR.search(shown)
    steps = clean(shown).splitlines()[:-1]
    assert all(re.match(r"\d\. |   |$", line) for line in steps), shown


def test_a_terminal_without_emoji_still_gets_the_advice(xp):
    assert "? [Experience - Stopped once" in clean(in_terminal(xp, "demo", PYTHONIOENCODING="ascii"))


def test_bash_completes_commands_options_and_choices_without_a_daemon(xp):
    def completed(line):
        script = """
            eval "$(experience completion bash)"
            read -ra COMP_WORDS <<< "$1"
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $(complete -p experience | awk '{print $(NF - 1)}') experience
            echo "${COMPREPLY[@]}"
        """
        return subprocess.check_output(["bash", "-c", script, "-", line], env=xp.env, text=True).split()

    assert completed("experience da") == ["dashboard"]
    assert completed("experience demo --d") == ["--dashboard"]
    assert completed("experience list --status s") == ["silent", "superseded"]
    assert xp.connection.status() is None


def test_a_list_tells_projects_apart_and_says_why_it_is_empty(xp):
    assert "experience setup" in xp.run("list").stdout
    projects = ("/code/acme/cli", "/code/zeta/cli", "/code/trees/3", "/code/shop")
    for project in projects:
        xp.call("remember", text=f"Mind {project}.", project=project)
    xp.call("remember", text="Close the door.")
    labels = {line.split()[2] for line in xp.run("list").stdout.splitlines()[1:]}
    assert labels == {"acme/cli", "zeta/cli", "trees/3", "shop", "(all)"}
    assert "No lesson matches" in xp.run("list", "--status", "forgotten").stdout
