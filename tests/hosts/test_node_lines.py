"""The Node hooks' summary of a session."""

from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.events import Call, Change, Outcome, Session
from experience_engine.hosts.node_lines import read_lines

SESSION = Session("api", "one", "/shop")


def calls(*lines, end="\n"):
    return [it for it in read_lines(end.join(lines), SESSION, 1000.0).events if isinstance(it, Call)]


def test_prose_is_not_of_this_format():
    assert read_lines("User: it broke.\nAssistant: I tried a ToolCall twice.", SESSION, 0.0) is None


def test_a_status_line_goes_to_the_command_that_it_repeats():
    first, second = calls(
        "\ufeffSession cwd: /till",
        "ToolCall Bash: make",
        "ToolCall Bash: make lint",
        "Bash exit 2: /bin/bash -lc make lint no rule",
        "Bash result: /bin/bash -lc make built",
        end="\r\n",
    )
    assert (first.cwd, first.outcome, first.output) == ("/till", Outcome.WORKED, "built")
    assert (second.outcome, second.exit_code, second.output) == (Outcome.FAILED, 2, "no rule")


def test_outcomes_are_read_from_plain_output():
    found = calls(
        *("ToolCall Bash: a", "ToolOutput: Exit code 1 boom"),
        *("ToolCall Bash: b", "ToolOutput: bash: b: command not found"),
        *("ToolCall Bash: c", "ToolOutput: 0 errors,", "and a second line"),
        *("ToolCall Read: x.log", "ToolOutput: 1 bash: b: command not found"),
        "ToolCall Bash: d",
    )
    assert [it.outcome for it in found] == ["failed", "failed", "worked", "worked", "unknown"]
    assert found[2].output == "0 errors,\nand a second line"


def test_an_edit_replaces_the_files_last_one_only_if_they_are_alike():
    texts = ("s.AddSingleton<Db>();", "s.AddScoped<Db>();", "using System.Linq;")
    _, second, third = calls(*(f"ToolCall Edit: a.cs {text}" for text in texts))
    assert second.changes == (Change("/shop/a.cs", texts[0], texts[1]),)
    assert third.changes == (Change("/shop/a.cs", "", texts[2]),)


_LABELS = ["User:", "ToolCall Bash:", "ToolCall Edit:", "ToolCall Grep: {", "ToolCall shell", "ToolOutput:"]
_LABELS += ["Bash exit 1:", "Bash result:", "Session cwd:", "ToolCall apply_patch:", ""]


@given(st.lists(st.tuples(st.sampled_from(_LABELS), st.text(max_size=20)).map(" ".join), max_size=12))
def test_any_lines_give_events_in_order_with_ids_of_their_own(lines):
    events = read_lines("\n".join(["ToolCall Bash: ls", *lines]), SESSION, 1000.0).events
    assert len({it.id for it in events}) == len(events) > 0
    assert [it.at for it in events] == sorted(it.at for it in events)
