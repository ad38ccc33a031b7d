"""Reading shell lines and code, and matching triggers against them."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experience_engine.core.calls import example_call
from experience_engine.core.failures import read_failure
from experience_engine.core.guards import evasions, mentions_evasion
from experience_engine.core.shell import parse
from experience_engine.core.syntax import MAX_LENGTH
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger

STAT = CommandTrigger("gh", ("pr", "diff"), ("--stat",))
SHELLISH = st.lists(
    st.sampled_from(
        [*"'\"`$(){}[]<>|&;#\\\n =*-", "gh", "cd", "sh -c", "sudo", "<<EOF", "EOF", "--", "\0", "é", "''"]
    ),
    max_size=25,
).map("".join)


@pytest.mark.parametrize(
    "line",
    [
        "gh pr diff 12 --stat",
        "cd app && GH_PAGER= timeout 5 /usr/bin/gh pr diff --stat | head",
        "for n in 1 2; do gh pr diff $n --stat; done",
        'echo "$(gh pr diff --stat)"',
        "bash -lc 'gh pr diff --stat'",
    ],
)
def test_a_command_is_found_wherever_it_runs(line):
    assert STAT.fires_on(example_call(line))


@pytest.mark.parametrize(
    "line",
    [
        "gh pr diff 12; git diff --stat",
        "git commit -m 'gh pr diff --stat'",
        "ls # gh pr diff --stat",
        "cat <<EOF\ngh pr diff --stat\nEOF",
        "gh pr diff --stats",
        "gh pr diff --stat --help",
    ],
)
def test_text_that_does_not_run_is_not_matched(line):
    assert not STAT.fires_on(example_call(line))


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_categories=["C"]), min_size=1), max_size=5))
def test_quoted_arguments_come_back_as_they_were(arguments):
    (command,) = parse(f"tool {' '.join(shlex.quote(f'{it} ') for it in arguments)}")
    assert command.args == tuple(f"{it} " for it in arguments)


@settings(max_examples=400)
@given(SHELLISH, SHELLISH)
def test_no_text_breaks_matching(text, mark):
    marks = (mark,) if mark else ()
    triggers = [
        STAT,
        CommandTrigger("", marks, marks),
        CodeTrigger(marks, absent=marks),
        PathTrigger(mark, "any"),
    ]
    for parsed in (example_call(text), example_call(text, "a.py")):
        assert all(trigger.fires_on(parsed) in (True, False) for trigger in triggers)
        assert parsed.keys
        assert isinstance(evasions(parsed), set)
    assert mentions_evasion(text) in (True, False)
    assert len(read_failure(text).signature) <= 160


@pytest.mark.parametrize("line", ["$(" * 50_000, "(" * 50_000, "a|" * 50_000, "sudo " * 50_000], ids=range(4))
def test_a_line_past_the_limits_is_read_only_in_part(line):
    assert len(parse(line)) <= MAX_LENGTH


def test_a_signature_leaves_out_what_differs_each_time():
    one, other = (read_failure(f"fatal: bad object {it} in /tmp/{it}") for it in ("a1b2c3d4", "9f8e7d6c"))
    assert one.signature == other.signature
