"""A step that is owed sends each real CLI back once, and nothing of ours keeps a turn from ending."""

import os
import signal

import pytest

from tests.support.agents import Agent, Say, Shell, git_project
from tests.support.attended import gemini_in_terminal, opencode_as_server
from tests.support.edits import file_steps
from tests.support.product import eventually

HEADLESS = ("claude", "codex", "gemini")
OWED = "This comes from a hook"


@pytest.fixture
def project(xp):
    git_project(xp.project)
    (xp.project / "lint").write_text("#!/bin/sh\necho ran >> .git/linted\n")
    (xp.project / "lint").chmod(0o755)
    return xp.project


def connect(xp, name, end_of_turn="interactive"):
    agent = Agent(name, xp.env)
    xp.configure(f'end_of_turn = "{end_of_turn}"')
    xp.run("setup", "--yes", "--agent", name)
    xp.run("remember", "Lint before you stop.", "--after-edit", "*.py", "--needs", "./lint")
    return agent


def times_told(requests):
    return [request.count(OWED) for request in requests]


@pytest.mark.parametrize("name", HEADLESS)
def test_the_agent_is_sent_back_once_whether_it_runs_the_step_or_not(xp, project, name):
    agent = connect(xp, name, "always")

    steps = [file_steps(name, project / "a.py")[0], Say("Done."), Shell("./lint"), Say("Linted.")]
    requests = agent.run(project, "Add a module", steps).requests
    assert times_told(requests) == [0, 0, 1, 1]
    assert requests[2].count("./lint") > requests[1].count("./lint")
    assert (project / ".git" / "linted").read_text() == "ran\n"

    steps = [file_steps(name, project / "b.py")[0], Say("Done."), Say("Still done.")]
    assert times_told(agent.run(project, "Add another", steps).requests) == [0, 0, 1]


def test_a_headless_run_is_spared_by_default(xp, project):
    steps = [file_steps("claude", project / "a.py")[0], Say("Done.")]
    assert times_told(connect(xp, "claude").run(project, "Add a module", steps).requests) == [0, 0]


@pytest.mark.parametrize(
    ("name", "attended"), [("gemini", gemini_in_terminal), ("opencode", opencode_as_server)]
)
def test_an_attended_session_is_sent_back_by_default(xp, project, name, attended):
    steps = [file_steps(name, project / "a.py")[0], Say("Done."), Shell("./lint"), Say("Linted.")]
    with attended(connect(xp, name), project, "Add a module", steps) as model:
        eventually(lambda: len(model.requests) == len(steps))
    assert times_told(model.requests) == [0, 0, 1, 1]
    assert (project / ".git" / "linted").exists()


@pytest.mark.parametrize(("name", "fault"), [*((name, "hung") for name in HEADLESS), ("claude", "down")])
def test_the_turn_ends_normally_without_the_daemon(xp, project, name, fault):
    agent, pid = connect(xp, name, "always"), xp.connection.pid()
    # The daemon fails after it has seen the edit, so a step is owed when the agent stops.
    breaks = f"kill -STOP {pid}" if fault == "hung" else f"touch {xp.home.stopped_file}; kill -KILL {pid}"
    steps = [file_steps(name, project / "a.py")[0], Shell(breaks), Say("Done.")]
    try:
        run = agent.run(project, "Add a module", steps)
    finally:
        if fault == "hung":
            os.kill(pid, signal.SIGCONT)
    assert times_told(run.requests) == [0, 0, 0]
    assert "Done." in run.output
