"""Looking at the memory and steering it, from the command line."""

import time

import pytest

from experience_engine.core.events import DAY
from tests.support.asking import wrong_tool


def test_a_lesson_can_be_checked_edited_pinned_forgotten_and_restored(xp):
    xp.learn(wrong_tool(root=xp.project))
    id = xp.json("list")[0]["id"][:8]
    assert "+0.50 confidence" in xp.run("check", "npm install a").stdout
    assert xp.json("stats")["advice"] == 0

    xp.run("edit", id, "--advice", "This is a pnpm workspace.", "--command", "npm")
    xp.run("pin", id)
    assert "pnpm workspace. (id" in xp.before("npm prune")
    assert xp.json("stats")["refusals"] == 1
    assert "refusal" in xp.run("show", id).stdout

    xp.run("forget", id)
    assert "told nothing" in xp.run("check", "npm", "ci").stdout
    xp.run("restore", id)
    assert xp.before("npm ci")
    xp.run("feedback", id, "wrong")
    assert xp.json("stats")["false_alarms"] == 1


def test_remember_takes_each_kind_of_trigger(xp):
    xp.run("remember", "Give it a timeout.", "--code", "requests.get", "--without", "timeout")
    xp.run("remember", "These are generated.", "--path", "gen/")
    xp.run("remember", "Name the crate.", "--command", "cargo update", "--without=-p", "--everywhere")
    assert "timeout" in xp.run("check", "--file", "a.py", "--text", "requests.get(u)").stdout
    assert "generated" in xp.run("check", "--file", "gen/a.py").stdout
    assert "crate" in xp.run("check", "cargo update", cwd="/").stdout
    assert not xp.json("check", "cargo update -p x")["matches"]
    assert {hit["kind"] for hit in xp.json("search", "timeout", "--category", "user_profile")} == {"note"}


def test_evolve_previews_logs_and_is_undone(xp):
    starts = {package: time.time() - days * DAY for days, package in enumerate("abcd", 40)}
    xp.learn(*(wrong_tool(package, root=xp.project, at=at) for package, at in starts.items()))
    assert "raw mistakes" in xp.run("evolve", "--dry-run").stdout
    (promotion,) = xp.json("evolve", "--log")
    assert promotion["reason"] == "confirmed in 3 sessions"
    assert [move["action"] for move in xp.json("evolve")] == ["expire"]
    xp.run("restore", promotion["id"][:8])
    assert xp.json("list")[0]["tier"] == 2
    assert len(xp.json("timeline", "npm install")) == 1


def test_a_second_learn_adds_nothing(xp):
    story = wrong_tool(root=xp.project)
    first, second = xp.learn(story), xp.learn(story)
    assert first["hosts"]["claude"] == {"sessions": 1, "calls": 2, "failures": 1, "new": 2, "skipped": 0}
    assert (second["lessons"], second["hosts"]["claude"]["new"]) == (0, 0)


def test_bad_input_gets_a_message_that_names_the_cause(xp):
    for arguments, cause in [
        (("learn", "."), "holds no transcript"),
        (("learn", "nowhere"), "does not exist"),
        (("show", "zzz"), "No lesson has the id"),
        (("stats", "--since", "soon"), "not a period"),
        (("remember", "x" * 2000), "1,000 characters"),
        (("remember", "x", "--trigger", '{"kind": "regex"}'), "trigger"),
        (("remember", "x", "--command", "a | b"), "not one simple command"),
        (("forget", "--purge", "--project", "nope"), "Nothing is stored"),
    ]:
        done = xp.run(*arguments, check=False)
        assert done.returncode
        assert cause in done.stderr
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfexclude = ['shop']\r\n\r\n", b"\n\nexclude = ['SHOP/']"])
def test_settings_as_people_save_them(xp, saved):
    xp.configure("")
    xp.home.config_file.write_bytes(saved)
    assert xp.learn(wrong_tool(root=xp.project))["lessons"] == 0
