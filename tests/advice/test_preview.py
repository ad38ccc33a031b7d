"""How often a rule would have fired, and the warnings for its author."""

from dataclasses import replace

import pytest

from experience_engine.advice.cautions import cautions
from experience_engine.advice.preview import preview
from experience_engine.core.events import CallKind
from experience_engine.core.history import History, Page, Trace
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger, ToolTrigger


def history_of(*turns):
    """Each turn is a session's name and its calls: a command, `!` and one that failed, or `path: text`."""
    traces = []
    for number, (session, *calls) in enumerate(turns):
        for call in calls:
            path, is_edit, text = call.partition(": ")
            trace = Trace(
                number * 3600.0 + len(traces) + 10, CallKind.SHELL, call[0] != "!", call.lstrip("!")
            )
            trace = replace(trace, kind=CallKind.EDIT, text=text, where=path) if is_edit else trace
            traces.append(replace(trace, session=session, turn=number * 3600.0))
    history = History()
    history.put(Page("0", "shop", tuple(traces)))
    return history


HISTORY = history_of(
    ("a", "a.go: x — y", "make lint | tail", "git commit -m x"),
    ("a", "a.go: z", "git commit -m y", "echo git"),
    ("b", "sed -i s/a/b/ b.go", "!make lint", "git push --force"),
    ("b", "README.md: words"),
    ("c", "git status"),
)


@pytest.mark.parametrize(
    ("trigger", "counts", "latest"),
    [
        (CommandTrigger("git", ("commit",)), (2, 4, 1), "git commit -m y"),
        (CodeTrigger(text=("—",)), (1, 3, 1), "a.go: x — y"),
        (PathTrigger("*.go"), (3, 4, 2), "sed -i s/a/b/ b.go"),
        (StepTrigger(("*.go",), "make lint"), (2, 4, 2), "A turn ended after editing b.go"),
        (StepTrigger(needs="make lint", before="git commit"), (1, 2, 1), "git commit -m y"),
    ],
)
def test_counts_and_samples(trigger, counts, latest):
    for project in ("shop", ""):
        found = preview([trigger], HISTORY, project)
        assert (found.fired, found.occasions, found.sessions) == counts
        assert found.samples[0].text == latest
        assert cautions([trigger], found) == []


def test_in_words():
    commit = [CommandTrigger("git", ("commit",))]
    assert preview(commit, HISTORY, "shop").describe().endswith("2 of 4 uses of `git`, in 1 session.")
    assert "no history" in preview(commit, HISTORY, "blog").describe()
    assert "no calls of `Skill`" in preview([ToolTrigger("Skill")], HISTORY, "shop").describe()


def test_calls_recorded_with_no_session_are_cut_into_turns_at_pauses():
    history = history_of(("", "a.go: x", "make lint"), ("", "a.go: y"))
    found = preview([StepTrigger(needs="make lint")], history, "shop")
    assert (found.fired, found.occasions) == (1, 2)


@pytest.mark.parametrize(
    ("trigger", "warning"),
    [
        (CommandTrigger("git", having=("-f",), without=("-f",)), "can never fire"),
        (CodeTrigger(("// TODO",)), "can never fire"),
        (StepTrigger(("*.{ts,tsx}",), "make lint"), "can never fire"),
        (StepTrigger(("/etc/*",), "make lint"), "can never fire"),
        (StepTrigger(("*.rs",), "make lint"), "may never fire"),
        (CommandTrigger(""), "nearly everything"),
        (CommandTrigger("git"), "nearly everything"),
        (CodeTrigger(text=("e",)), "nearly everything"),
        (StepTrigger(needs="git push -n", before="git push"), "nearly everything"),
    ],
)
def test_cautions(trigger, warning):
    history = history_of(*(("a", f"f{number}.go: return", "git status") for number in range(12)))
    edited = [f"f{number}.go" for number in range(12)]
    (said,) = cautions([trigger], preview([trigger], history, "shop"), edited)
    assert warning in said
