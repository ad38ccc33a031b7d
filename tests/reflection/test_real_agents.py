"""The user's own agent as the model: the real CLIs call our MCP tools, as a scripted model tells them to."""

import json
import time
from pathlib import Path

import pytest

from experience_engine.hosts import HOSTS
from tests.support.agents import Agent, Say, Tool, git_project
from tests.support.reflecting import answer, wish
from tests.support.story import Story


def tool(name, **arguments):
    return Tool(f"mcp__experience__{name}", arguments)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_agent_proposes_a_lesson_and_works_through_history(xp, name):
    agent = Agent(name, xp.env)
    story = Story(git_project(xp.project), at=time.time() - 3000)
    story.says("hm, a tool writes vendor").says("surely tags are my job")
    for count in range(50):
        story.says(f"Task {count}: {'words ' * 70}")
    xp.transcript(story)
    settings = Path(xp.env["HOME"], ".claude", "settings.json")
    settings.parent.mkdir(exist_ok=True)
    settings.write_text('{"permissions": {"allow": ["mcp__experience"]}}')
    assert (
        "use the reflect skill"
        in xp.run("setup", "--yes", "--mcp", "--agent", "claude", "--agent", name).stdout
    )

    if name == "codex":  # it does not wait for a server, and the scripted model calls one at once
        config, table = Path(xp.env["HOME"], ".codex", "config.toml"), "[mcp_servers.experience]\n"
        config.write_text(
            config.read_text().replace(table, f"{table}required = true\nstartup_timeout_sec = 120\n")
        )

    request = xp.call("request_for_agent", folder=str(xp.project))
    lesson = wish(
        request["prompt"], "Leave vendor alone.", "a tool writes vendor", {"kind": "path", "path": "vendor"}
    )
    tags = [{"kind": "command", "program": "git", "subcommand": ["tag"], "unless_asked": ["tag"]}]
    steps = [
        tool("propose_lesson", advice="Leave tags to the user.", user_words="tags are my job", triggers=tags),
        tool("propose_lesson", advice="Write in verse.", user_words="I only read verse"),
        tool("next_request"),
        tool("next_request", page=2),
        tool("answer_request", id=request["id"], answer=json.loads(answer(new=[lesson]))),
        Say("Done."),
    ]
    requests = agent.run(xp.project, "Reflect on our sessions", steps).requests

    assert "[Experience - Learning]" in requests[0]
    assert "- reflect:" in requests[0]
    assert "Remembered as" in requests[1]
    assert "experience review" in requests[2]
    assert all(f"Task {count}:" in requests[4] for count in range(50))
    assert "Learned" in requests[5]
    assert "Leave tags to the user." in xp.before("git tag v1")
    assert {one["advice"] for one in xp.json("list")} == {"Leave tags to the user.", "Leave vendor alone."}
    assert "Write in verse." in {one["advice"] for one in xp.json("review")}

    xp.run("uninstall")
    assert not list(HOSTS[name].skill_folder(xp.env).glob("*"))


def test_a_reflect_skill_of_the_users_own_is_left_alone(xp):
    theirs = Path(xp.env["HOME"], ".claude", "skills", "reflect", "SKILL.md")
    theirs.parent.mkdir(parents=True)
    theirs.write_text("Mine.")
    xp.run("setup", "--yes", "--mcp", "--agent", "claude")
    assert "name: experience-reflect" in (theirs.parents[1] / "experience-reflect/SKILL.md").read_text()
    xp.run("uninstall")
    assert [path.read_text() for path in theirs.parents[1].glob("*/*")] == ["Mine."]
