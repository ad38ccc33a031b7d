"""Writing rules on the command line, and meeting them through the real hook."""

import time

from tests.support.story import Story

LIFTING = "From now on you can run `git push`"


def test_a_step_is_written_explained_enforced_and_credited(xp):
    xp.learn(
        *(
            Story(xp.project).says("Go").edits("a.go", "", "x").runs(last)
            for last in ("make lint", "ls", "ls")
        )
    )
    written = xp.run("remember", "Lint first.", "--after-edit", "*.go", "--needs", "make lint").stdout
    assert "ending the turn after editing `*.go`, if `make lint` has not passed" in written
    assert "2 of 3 turns that edited files" in written
    assert "`make lint` must pass before the turn ends" in xp.run("check", "--file", "a.go").stdout

    edit = {"tool_name": "Write", "tool_input": {"file_path": str(xp.project / "a.go"), "content": "x"}}
    xp.hook("UserPromptSubmit", "one", prompt="Add a flag")
    xp.hook("PostToolUse", "one", **edit)
    xp.run("stop")
    xp.run("start")
    assert "Run `make lint`" in str(xp.hook("Stop", "one"))
    xp.hook("PostToolUse", "one", tool_name="Bash", tool_input={"command": "make lint"})
    assert xp.hook("Stop", "one") == {}

    id = written.split()[1].rstrip(",")
    assert "found nothing wrong" in xp.run("show", id).stdout
    moved = xp.json("edit", id, "--needs", "make lint", "--before", "git push")
    assert moved["triggers"][0]["before"] == "git push"
    assert "A step is checked here" in xp.run("check", "git push").stdout
    assert "Run `make lint`" in xp.before("git push")


def test_text_unless_asked_and_warnings(xp):
    xp.run("remember", "No trailers.", "--command", "git commit", "--text", "Co-Authored-By")
    assert "No trailers" in xp.before("git commit -m 'Fix\n\nco-authored-by: Bot'")
    assert not xp.before("git commit -m Fix")

    xp.run("remember", "Ask first.", "--command", "git push", "--unless-asked", "push")
    assert xp.json("check", "git push")["matches"]
    assert not xp.json("check", "git push", "--last-message", "push it")["matches"]

    assert "can never fire" in xp.run("remember", "No dashes.", "--text", "—", "--files", "*.{md,txt}").stdout
    mixed = xp.run("remember", "Both.", "--command", "make", "--needs", "make lint", check=False)
    assert (mixed.returncode, "only one of" in mixed.stderr) == (2, True)


def test_the_commands_say_what_became_of_a_rule(xp):
    assert "--needs" in xp.run("remember", "Run the linter before you say you're done").stdout
    xp.run("remember", "Use npm, not pnpm.")
    replaced = xp.run("remember", "Use pnpm, not npm.").stdout.partition("Replaces")[2]
    assert "Use npm, not pnpm." in replaced

    rule = xp.json("remember", "Never run `git push`.")
    lifting = Story(xp.project, at=time.time()).says("Go").runs("ls").says(LIFTING).runs("git push")
    xp.learn(lifting)
    shown = " ".join(xp.run("show", rule["id"]).stdout.split())
    assert "you lifted it" in shown
    assert LIFTING in shown
    assert "read already. You have 2 lessons" in xp.run("learn", xp.transcript(lifting)).stdout
