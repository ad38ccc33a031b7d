"""Rules that a person says in two sessions, with no model, hold in the third. All through the real hook."""

from tests.support.story import Story

TRAILER = "git commit -m \"$(cat <<'EOF'\nAdd export\n\nCo-Authored-By: Bot <bot@example.com>\nEOF\n)\""


def taught(xp, *stories):
    xp.learn(*stories)
    for proposal in xp.call("proposals")["proposals"][:1]:
        xp.call("accept", id=proposal["id"])


def begun(xp, session, prompt):
    xp.hook("UserPromptSubmit", session, prompt=prompt)
    edit = {"file_path": str(xp.project / "cart.py"), "old_string": "a", "new_string": "b"}
    xp.hook("PostToolUse", session, tool_name="Edit", tool_input=edit)
    return session


def is_refused(xp, command, session):
    reply = xp.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": command})
    assert not reply or reply["hookSpecificOutput"]["permissionDecision"] == "deny", reply
    return bool(reply)


def edited(xp, task):
    return Story(xp.project).says(task).edits("cart.py", "a", "b")


def test_dont_commit_unless_i_ask(xp):
    stories = (
        edited(xp, task).runs(f"git commit -am '{task}'").says("don't commit unless I ask").replies("OK.")
        for task in ("Fix the cart", "Add an export")
    )
    taught(xp, *stories)
    assert is_refused(xp, "git add -A && git commit -m Tidy", begun(xp, "unasked", "Tidy the cart"))
    assert not is_refused(xp, "git status && git diff", "unasked")
    assert not is_refused(xp, "git commit -am Tidy", begun(xp, "asked", "Tidy the cart and commit"))
    xp.hook("Stop", begun(xp, "agreed", "Tidy the cart"), last_assistant_message="Done. Shall I commit?")
    xp.hook("UserPromptSubmit", "agreed", prompt="yes")
    assert not is_refused(xp, "git commit -am Tidy", "agreed")


def test_stop_adding_co_author_lines(xp):
    stories = (
        edited(xp, task).runs(TRAILER).says("stop adding co-author lines").replies("OK.")
        for task in ("Fix the cart and commit", "Add an export and commit")
    )
    taught(xp, *stories)
    session = begun(xp, "third", "Tidy the cart and commit")
    assert is_refused(xp, TRAILER, session)
    assert not is_refused(xp, "git commit -m \"$(cat <<'EOF'\nAdd export\nEOF\n)\"", session)


def test_run_the_linter_before_you_say_youre_done(xp):
    stories = (
        edited(xp, task)
        .replies("Done.")
        .says("run the linter before you say you're done")
        .runs("uv run ruff check .", "All checks passed!")
        .replies("It is clean.")
        for task in ("Fix the cart", "Add an export")
    )
    taught(xp, *stories)
    assert "Run `uv run ruff check" in str(xp.hook("Stop", begun(xp, "forgetful", "Tidy the cart")))
    session = begun(xp, "careful", "Tidy the cart")
    xp.hook("PostToolUse", session, tool_name="Bash", tool_input={"command": "ruff check . | tail"})
    assert xp.hook("Stop", session) == {}
