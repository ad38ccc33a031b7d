"""The whole loop, through the real agent CLIs and a scripted model."""

import time

import pytest

from tests.support.agents import AGENTS, Agent, Say, Shell, git_project
from tests.support.product import eventually
from tests.support.story import Story

TOOL = """#!/bin/sh
case " $* " in *" --turbo "*) echo ran >> attempts; echo "Error: unknown flag: --turbo" >&2; exit 2 ;; esac
echo packed
"""


@pytest.fixture
def project(xp):
    git_project(xp.project)
    (xp.project / "pack").write_text(TOOL)
    (xp.project / "pack").chmod(0o755)
    return xp.project


def connect(xp, *names):
    agents = [Agent(name, xp.env) for name in names]
    xp.run("setup", "--yes", *(word for name in names for word in ("--agent", name)))
    return agents


def make_the_mistake(xp, agent):
    agent.run(xp.project, "Pack the docs", [Shell("./pack --turbo docs"), Shell("./pack docs"), Say("Done.")])
    eventually(
        lambda: any("This worked" in it["advice"] for it in xp.call("list", status="active")["lessons"])
    )


def repeat_it(xp, agent):
    requests = agent.run(xp.project, "Pack the site", [Shell("./pack site --turbo"), Say("Done.")]).requests
    assert "[Experience" not in requests[0]
    assert "does not accept `--turbo`" in requests[1]


@pytest.mark.parametrize("name", AGENTS)
def test_a_mistake_is_learned_unprompted_and_its_variant_brings_the_advice(xp, project, name):
    (agent,) = connect(xp, name)
    make_the_mistake(xp, agent)
    repeat_it(xp, agent)


def test_what_one_agent_learned_warns_another(xp, project):
    codex, claude = connect(xp, "codex", "claude")
    make_the_mistake(xp, codex)
    repeat_it(xp, claude)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_thrice_confirmed_mistake_is_briefed_refused_once_and_then_runs(xp, project, name):
    for number in range(4):
        story = Story(project, at=time.time() - 9000 + 100 * number)
        xp.transcript(story.fails("./pack --turbo a", "Error: unknown flag: --turbo").runs("./pack a"))
    agent = Agent(name, xp.env)
    xp.run("setup", "--yes", "--agent", "claude", "--agent", name)
    again = Shell("./pack --turbo site")
    requests = agent.run(project, "Pack the site", [again, again, Say("Done.")]).requests
    assert "[Experience - Reflexes]" in requests[0]
    assert "This call was not run" in requests[1]
    assert (project / "attempts").read_text() == "ran\n"


def test_our_hook_grants_no_permission(xp, project):
    (claude,) = connect(xp, "claude")
    xp.run("remember", "Mind the markers.", "--command", "touch")
    claude.run(project, "Mark it", [Shell("touch marker"), Say("Done.")], permitted=False)
    assert xp.json("stats")["advice"] == 1
    assert not (project / "marker").exists()
