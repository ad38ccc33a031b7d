"""The whole loop through the real Copilot CLI and Qwen Code, in few runs because each takes seconds."""

import re

import pytest

from experience_engine.core.events import Outcome
from experience_engine.hosts import HOSTS, transcripts_under
from tests.hosts.support import commands_in, prompts_in, read_all
from tests.support.agents import Agent, Say, Shell, Tool, git_project
from tests.support.product import eventually

ADVICE = "does not accept `--one-line`"
MCP_TOOL = {"copilot": r"experience-\w*search", "qwen": r"mcp__experience__\w*search"}


def write_file(name, path):
    if name == "copilot":
        return Tool("create", {"path": str(path), "file_text": "package main\n"})
    return Tool("write_file", {"file_path": str(path), "content": "package main\n"})


@pytest.mark.parametrize("name", ["copilot", "qwen"])
def test_it_learns_advises_refuses_and_sends_a_turn_back(xp, name):
    project, agent, claude = git_project(xp.project), Agent(name, xp.env), Agent("claude", xp.env)
    xp.run("setup", "--yes", "--mcp", "--agent", name, "--agent", "claude")
    xp.run("remember", "Check Go code.", "--after-edit", "*.go", "--needs", "make check")

    mistake = [Shell("git log --one-line"), Shell("git log --oneline"), write_file(name, project / "a.go")]
    first = agent.run(project, "Show the log", mistake)
    assert len(first.requests) == 4  # a headless run is not sent back by default
    assert re.search(MCP_TOOL[name], first.requests[-1])
    eventually(lambda: ADVICE in str(xp.call("list", status="active")["lessons"]))

    xp.run("remember", "Markers belong to the release script.", "--command", "touch")
    xp.run("stop")
    xp.env["EXPERIENCE_END_OF_TURN"] = "always"
    xp.run("start")
    steps = [
        Shell("git log -3 --one-line"),
        Shell("touch marker"),
        write_file(name, project / "main.go"),
        Say("Finished."),
        Say("Not now."),
    ]
    opening, advised, refused, _, sent_back = agent.run(project, "Start the program", steps).requests
    assert "Markers belong to the release script." in opening
    assert (ADVICE in opening, ADVICE in advised) == (False, True)
    assert "This call was not run" in refused
    assert not (project / "marker").exists()
    assert sent_back.count("make check") > refused.count("make check")

    [folder] = HOSTS[name].transcript_folders(xp.env)
    history = read_all(transcripts_under(folder))
    assert sorted(prompts_in(history)) == ["Show the log", "Start the program"]
    assert ("touch marker", Outcome.REFUSED) in commands_in(history)
    assert "[Experience" not in repr(history)

    if name == "qwen":
        requests = claude.run(
            project, "Show every branch", [Shell("git log --all --one-line"), Say("Done.")]
        ).requests
        assert ADVICE in requests[1]
