"""History is found, and placed in the right project, wherever an agent keeps it or works."""

import json
import subprocess
from pathlib import Path

from experience_engine.hosts.claude.writing import transcript_of
from tests.support.agents import git_project
from tests.support.product import Product, eventually
from tests.support.story import Story


def flag_story(root, name):
    story = Story(root).fails(f"./pack --{name} a", f"Error: unknown flag: --{name}")
    return story.runs("./pack a")


def write_story(folder, story):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{story.session.id}.jsonl").write_text(transcript_of(story.batch))


def knows(xp, name):
    return f"--{name}" in json.dumps(xp.call("list"))


def test_a_second_profile_and_a_linked_folder_are_read_checked_and_uninstalled(xp):
    work, disk = Path(xp.env["HOME"], ".claude-work"), Path(xp.env["HOME"], "disk")
    write_story(work / "projects" / "shop", flag_story(xp.project, "work"))
    xp.transcript(flag_story(xp.project, "usual"))
    xp.run("setup", "--yes", "--agent", "claude")
    Product(xp.env | {"CLAUDE_CONFIG_DIR": str(work)}).run("setup", "--yes", "--agent", "claude")
    assert knows(xp, "usual")
    assert knows(xp, "work")

    write_story(disk, flag_story(xp.project, "linked"))
    (work / "projects" / "linked").symlink_to(disk)
    eventually(lambda: knows(xp, "linked"))
    write_story(disk, flag_story(xp.project, "later"))
    eventually(lambda: knows(xp, "later"))

    results = {check["name"]: check["result"] for check in xp.json("doctor")}
    assert results["Claude Code"] == results[f"Claude Code in {work}"] == "ok"
    xp.run("uninstall")
    assert not list(Path(xp.env["HOME"]).glob(".claude*/settings.json"))


def test_paths_in_a_worktree_that_a_session_enters_are_relative_to_it(xp):
    tree = git_project(xp.project) / ".claude" / "worktrees" / "topic"
    subprocess.run(["git", "worktree", "add", "-q", tree], cwd=xp.project, check=True)
    xp.run("remember", "These are generated.", "--path", "gen/*")
    xp.hook("SessionStart", "roaming")
    write = {"tool_name": "Write", "tool_input": {"file_path": f"{tree}/gen/a.py", "content": "a = 1"}}
    assert "These are generated" in json.dumps(xp.hook("PreToolUse", "roaming", cwd=str(tree), **write))
