"""What hooks are asked, from recorded payloads, and the form of our answers."""

import itertools
import json
import os

import pytest

from experience_engine.core.events import CallKind, Change, Outcome
from experience_engine.core.moments import SILENCE, Answer, Moment
from experience_engine.hosts import HOSTS
from experience_engine.hosts.text import SIGNATURE
from tests.hosts.support import FIXTURES, as_lines, claude_record, copy_of, payload

BEFORE = {"claude": "PreToolUse.Bash", "codex": "PreToolUse.Bash", "gemini": "BeforeTool.run_shell_command"}
TEXT = '[Experience] Use "--oneline"'


def ask_of(host, name, **changes):
    return HOSTS[host].parse_hook(payload(host, name) | changes, 7.0)


@pytest.mark.parametrize(("host", "name"), BEFORE.items())
def test_a_command_before_it_runs(host, name):
    ask = ask_of(host, name)
    assert (ask.moment, ask.session.host, ask.session.folder) == (Moment.BEFORE_CALL, host, "/home/dev/shop")
    assert (ask.call.command, ask.call.outcome, ask.call.at) == ("git log --one-line", Outcome.UNKNOWN, 7.0)
    assert ask.defers_advice is (host == "gemini")


@pytest.mark.parametrize(
    ("host", "name"),
    [("claude", "PreToolUse.Edit"), ("codex", "PreToolUse.apply_patch"), ("gemini", "BeforeTool.replace")],
)
def test_an_edit_before_it_is_made(host, name):
    call = ask_of(host, name).call
    change = Change("/home/dev/shop/cart.py", "    return sum(prices) + 1", "    return sum(prices)")
    assert (call.kind, call.changes, call.command) == (CallKind.EDIT, (change,), "")


@pytest.mark.parametrize(
    ("host", "name", "outcome", "exit_code"),
    [
        ("claude", "PostToolUse.Bash", Outcome.WORKED, 0),
        ("claude", "PostToolUse.Write", Outcome.WORKED, None),
        ("claude", "PostToolUseFailure.Bash", Outcome.FAILED, 128),
        ("claude", "PostToolUseFailure.Read", Outcome.FAILED, None),
        ("codex", "PostToolUse.apply_patch", Outcome.WORKED, 0),
        ("gemini", "AfterTool.run_shell_command", Outcome.WORKED, 0),
        ("gemini", "AfterTool.run_shell_command.nonzero-exit", Outcome.FAILED, 128),
        ("gemini", "AfterTool.replace.error", Outcome.FAILED, None),
    ],
)
def test_how_a_call_ended(host, name, outcome, exit_code):
    ask = ask_of(host, name)
    assert (ask.moment, ask.call.outcome, ask.call.exit_code) == (Moment.AFTER_CALL, outcome, exit_code)


def test_the_exit_code_of_a_codex_command_comes_from_its_transcript(tmp_path):
    (path,) = copy_of("codex/scenario", tmp_path)
    name = "PostToolUse.Bash.nonzero-exit"
    assert ask_of("codex", name, transcript_path=str(path)).call.exit_code == 128
    assert ask_of("codex", name, transcript_path=str(tmp_path / "absent")).call.outcome is Outcome.UNKNOWN


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ({"status": "completed", "output": "", "metadata": {"exit": 0}}, Outcome.WORKED),
        ({"status": "completed", "output": "no", "metadata": {"exit": 2}}, Outcome.FAILED),
        ({"status": "completed", "output": "User aborted the command"}, Outcome.DECLINED),
        ({"status": "error", "error": "The user rejected permission to use this"}, Outcome.DECLINED),
        ({"status": "error", "error": TEXT}, Outcome.REFUSED),
    ],
)
def test_how_an_opencode_command_ended(state, outcome):
    sent = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "bash", "tool_response": state}
    call = HOSTS["opencode"].parse_hook(sent | {"tool_input": {"command": "make"}}, 7.0).call
    assert (call.command, call.outcome) == ("make", outcome)


def test_a_prompt_comes_without_the_context_that_hooks_added():
    prompt = "<hook_context>[Experience] a briefing\nof two lines</hook_context>\n\nUse tabs"
    assert ask_of("gemini", "BeforeAgent", prompt=prompt).prompt == "Use tabs"


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_compaction_and_subagents_are_reported(host):
    sources = ("startup", "resume", "fork", "compact")
    assert [ask_of(host, f"SessionStart.{one}").compacted for one in sources] == [False, False, False, True]
    assert ask_of(host, BEFORE[host], agent_id="child").session.agent == "child"


@pytest.mark.parametrize("host", BEFORE)
def test_other_events_and_shapes_ask_nothing(host):
    assert ask_of(host, "SessionEnd") is None
    assert ask_of(host, BEFORE[host], session_id=None) is None
    assert HOSTS[host].parse_hook({}, 7.0) is None


@pytest.mark.parametrize(("host", "name"), BEFORE.items())
def test_silence_prints_nothing_and_context_names_its_event(host, name):
    sent = payload(host, name)
    assert HOSTS[host].format_answer(sent, SILENCE) is None
    assert HOSTS[host].format_answer(sent, Answer(TEXT, notice="Hello")) == {
        "hookSpecificOutput": {"hookEventName": sent["hook_event_name"], "additionalContext": TEXT},
        "systemMessage": "Hello",
    }


def test_each_host_has_its_own_form_of_refusal():
    replies = {
        host: HOSTS[host].format_answer(payload(host, name), Answer(TEXT, refuses=True))
        for host, name in BEFORE.items()
    }
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": TEXT}
    assert replies == {
        "claude": {"hookSpecificOutput": denial},
        "codex": {"hookSpecificOutput": denial | {"additionalContext": TEXT}},
        "gemini": {"decision": "deny", "reason": TEXT},
    }


@pytest.mark.parametrize("host", BEFORE)
def test_the_only_decision_is_to_deny_before_a_call_and_with_a_reason(host):
    recorded = json.loads((FIXTURES / host / "hooks.json").read_text())
    for (name, sent), text, refuses in itertools.product(recorded.items(), ("", TEXT), (False, True)):
        reply = HOSTS[host].format_answer(sent, Answer(text, refuses)) or {}
        decision = reply.get("decision") or reply.get("hookSpecificOutput", {}).get("permissionDecision")
        denies = text and refuses and name.startswith(("PreToolUse", "BeforeTool"))
        if not name.startswith(("Stop", "AfterAgent")):
            assert decision == ("deny" if denies else None)


def test_claude_is_sent_back_by_context_where_it_takes_that_and_else_by_a_block():
    old = {"hook_event_name": "Stop", "session_id": "s"}
    claude, reason = HOSTS["claude"], f"{TEXT}\n{SIGNATURE}"
    assert claude.format_answer(old, SILENCE) is None
    assert claude.format_answer(old, Answer(TEXT)) == {"decision": "block", "reason": reason}
    assert claude.format_answer(old | {"prompt_id": "p"}, Answer(TEXT)) == {
        "hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": reason}
    }


@pytest.mark.parametrize(("kind", "ends"), [("subagent", False), ("shell", True)])
def test_claude_waiting_for_a_subagent_has_not_ended_its_turn(kind, ends):
    sent = {"hook_event_name": "Stop", "session_id": "s", "background_tasks": [{"type": kind}]}
    assert (HOSTS["claude"].parse_hook(sent, 7.0) is not None) is ends


@pytest.mark.parametrize(("entrypoint", "headless"), [("sdk-cli", True), ("claude-desktop", False)])
def test_with_no_process_to_look_at_the_transcript_tells_a_headless_run(entrypoint, headless, tmp_path):
    path = tmp_path / "s.jsonl"
    path.write_text(as_lines([claude_record("user", "Go", entrypoint=entrypoint)]))
    assert HOSTS["claude"].is_headless({"transcript_path": str(path)}, os.getpid()) is headless
    assert not HOSTS["claude"].is_headless({"transcript_path": str(tmp_path)}, os.getpid())
