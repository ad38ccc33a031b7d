"""`experience skills`, and the other ways in which a person or an agent meets a skill."""

import json
import sys
import time

import pytest
from mcp import Client, StdioServerParameters

from experience_engine.skills import files
from tests.support.agents import AGENTS, Agent, Say, git_project
from tests.support.product import eventually
from tests.support.tasks import REQUESTS, STEPS, publishing

SKILL = {
    "id": "0123456789abcdef",
    "name": "Publish the docs",
    "description": 'Use when asked: "publish".',
    "sessions": 3,
    "content": "## Steps\n1. Run `make site`",
}


def teach(xp):
    git_project(xp.project)
    xp.learn(*(publishing(it, xp.project, at=time.time() - 9000) for it in REQUESTS[:3]))
    (skill,) = eventually(lambda: [it for it in xp.call("skills") if it["standing"] == "validated"])
    return skill


def test_a_person_lists_reads_exports_and_deletes_a_skill(xp):
    assert "No skills yet" in xp.run("skills").stdout
    id = teach(xp)["id"][:8]
    assert f"{id}  validated  3" in xp.run("skills", "list").stdout
    assert xp.json("skills", "list", "--project", "elsewhere") == []
    assert f"2. {STEPS[1]}" in xp.run("skills", "show", id).stdout
    case = xp.json("skills", "show", id)["drawn_from"][0]["id"]
    assert "Tried: Bash: make site" in xp.run("skills", "show", case[:8]).stdout
    assert "No skill or case" in xp.run("skills", "show", "nothing", check=False).stderr

    assert "--agent" in xp.run("skills", "export", check=False).stderr
    assert "not a validated skill" in xp.run("skills", "export", case, "--to", "x", check=False).stderr
    assert not list(xp.project.parent.rglob("SKILL.md"))
    (written,) = xp.json("skills", "export", "--agent", "claude")
    path = xp.project / ".claude" / "skills" / "publish-the-docs-site" / "SKILL.md"
    assert (written["path"], written["result"]) == (str(path), "written")
    assert STEPS[1] in path.read_text()

    assert "Deleted" in xp.run("skills", "forget", id).stdout
    assert xp.call("skills") == []


async def test_search_finds_cases_and_skills_for_people_and_for_agents(xp):
    skill = teach(xp)
    hits = xp.json("search", "publish docs", "--category", "semantic")
    # A request that is repeated is also proposed as a lesson.
    assert [hit["id"] for hit in hits if hit["kind"] != "lesson"] == [skill["id"]]
    assert {it["id"] for it in xp.json("search", "publish docs", "--category", "episodic")} == {
        *skill["cases"]
    }
    command = ["-m", "experience_engine", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=command, env=xp.env, cwd=xp.project)
    async with Client(server) as session:
        here = (await session.call_tool("search", {"query": "publish docs"})).content[0].text
        away = await session.call_tool("search", {"query": "publish docs", "folder": "/home/dev/other"})
    assert all(id[:8] in here for id in (skill["id"], *skill["cases"]))
    assert STEPS[1] in here
    assert away.content[0].text == "Nothing matches."


@pytest.mark.parametrize("name", AGENTS)
def test_a_real_agent_hears_of_a_skill_only_at_a_matching_prompt_and_loads_its_export(xp, name):
    agent = Agent(name, xp.env)
    teach(xp)
    xp.run("setup", "--yes", "--agent", name)
    matching = agent.run(xp.project, "Time to publish the docs site", [Say("Done.")]).requests[0]
    assert "[Experience - Skill]" in matching
    assert "./ship --target pages" in matching
    xp.run("skills", "export")
    unrelated = agent.run(xp.project, "Rename the cart module", [Say("Done.")]).requests[0]
    assert "[Experience" not in unrelated
    assert "./ship" not in unrelated
    assert "publish-the-docs-site" in unrelated


def test_an_export_follows_its_skill_until_somebody_edits_it(tmp_path):
    path, result = files.export(SKILL, tmp_path)
    assert (path, result) == (tmp_path / "publish-the-docs" / "SKILL.md", "written")
    description = path.read_text().splitlines()[2].removeprefix("description: ")
    assert json.loads(description) == f"Publish the docs. {SKILL['description']}"
    assert files.export(SKILL, tmp_path) == (path, "unchanged")
    assert files.export(SKILL | {"name": "Ship the docs"}, tmp_path) == (path, "written")
    path.write_text(edited := path.read_text() + "Mind the cache.\n")
    assert (files.export(SKILL, tmp_path), path.read_text()) == ((path, "edited"), edited)


def test_an_export_never_replaces_what_is_not_ours(tmp_path):
    theirs = tmp_path / "publish-the-docs" / "SKILL.md"
    theirs.parent.mkdir()
    theirs.write_text("Mine.")
    path, result = files.export(SKILL, tmp_path)
    assert (path.parent.name, result) == ("publish-the-docs-01234567", "written")
    path.unlink()
    path.symlink_to(theirs)
    assert (files.export(SKILL, tmp_path), theirs.read_text()) == ((path, "foreign"), "Mine.")


@pytest.mark.parametrize("name", ["../../up", "发布文档", "a " * 99])
def test_any_name_gives_a_plain_folder_and_no_text_is_run_on_loading(tmp_path, name):
    path, _ = files.export(SKILL | {"name": name, "content": 'It failed with "no!`touch x`"'}, tmp_path)
    assert path.parent.parent == tmp_path
    assert len(path.parent.name) <= 64
    assert "!`" not in path.read_text()
