import pytest

from experience_engine.core.errors import ExperienceError
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger, ToolTrigger
from experience_engine.learning.plain_bans import command_trigger
from experience_engine.server.dashboard.trigger_form import KINDS, trigger_from, values_of


@pytest.mark.parametrize(
    "trigger",
    [
        command_trigger("RAILS_ENV=production rails db:migrate"),
        command_trigger("git push --force origin"),
        CommandTrigger("git", ("commit",), ("-a", "text:Co-Authored-By"), unless_asked=("commit",)),
        CommandTrigger("pytest", having=("in:packages/ui",), without=("via:uv run",), unless=("-k", "-m")),
        CommandTrigger("", having=("--no-verify",)),
        CodeTrigger(("a.b",), ("c",), ("d",), ("*.py",), ("e",), ("f",), True, False, ("vendor",), True),
        CodeTrigger(text=("—", "TODO"), files=("*.md",)),
        PathTrigger("docs/*.md", "read whole", True, ("docs/a.md",)),
        ToolTrigger("Skill", ("skill=commit",), ("args",)),
        StepTrigger(("*.go", "go.mod"), "make lint", "CHANGELOG.md", "git push", ("*_test.go",)),
    ],
    ids=lambda trigger: trigger.describe()[:30],
)
def test_a_trigger_is_read_back_from_its_form(trigger):
    assert trigger_from(values_of(trigger)) == trigger


def test_a_command_is_shown_as_it_is_typed():
    assert values_of(command_trigger("git push --force"))["line"] == "git push --force"


@pytest.mark.parametrize("kind", [*KINDS, "regex"])
def test_an_empty_form_gives_no_trigger(kind):
    with pytest.raises(ExperienceError):
        trigger_from({"kind": kind, "access": "edit"})
