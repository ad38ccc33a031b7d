"""What a person's message asks for, and whether the agent's waits for an answer."""

import pytest

from experience_engine.core.asking import asks_for, closing_question

ASKING = [
    "No worries go ahead and commit",
    "if there are no errors commit it",
    "if the tests don't fail commit",
    "don't worry about the docs just commit",
    "not bad, commit",
    "before you stop commit the fix",
    "after that commit",
    "once you have done that commit it",
    "how about you commit this?",
    "can you commit?",
    "why not commit",
    "/commit",
    "no commit it",
    "commit hooks.py",
    "re-commit",
    "use the commit message 'Fix tax'",
    "write a commit message and commit",
    "fix the pre-commit hook and commit",
    "explain the change and commit",
]
NOT_ASKING = [
    "fix the pre-commit hook",
    "what does git commit --amend do?",
    "how do I commit only one file",
    "write a commit message for me, I'll do it myself",
    "commit messages are too long",
    "I don't think you should commit",
    "if the tests fail don't commit",
    "do not run `git commit`",
    "don't push or commit",
    "Don't stage, commit or push",
    "never stage, tag, or commit",
    "don't go ahead and commit",
    "I never asked you to commit",
    "no need to commit",
    "no more commits",
    "why did you commit?",
    "run the tests before you commit",
    "fix it without committing",
]


def test_what_asks_for_a_commit():
    assert [message for message in ASKING + NOT_ASKING if asks_for(message, ["commit"])] == ASKING
    assert asks_for("force-push it", ["push"])


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("Fixed the bug. Anything else you need?", ""),
        ("Done.\n\nIs there anything else I can help with?", ""),
        ("Done! Any other questions? Just say.", ""),
        ("Shall I commit?\n\nAnything else?", "Shall I commit?"),
        ("Should I drop anything else from the table?", "Should I drop anything else from the table?"),
    ],
)
def test_a_courtesy_is_no_question(message, question):
    assert closing_question(message) == question
