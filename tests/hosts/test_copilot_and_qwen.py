"""What the real Copilot CLI and Qwen Code recorded, and records that only a person can cause."""

import pytest

from experience_engine.core.events import Outcome, Speaker
from experience_engine.core.moments import Moment
from experience_engine.hosts import HOSTS
from tests.hosts.support import (
    calls_in,
    commands_in,
    copy_of,
    payload,
    prompts_in,
    read_all,
    read_records,
    said_by,
)

each_host = pytest.mark.parametrize("name", ["copilot", "qwen"])


@each_host
def test_outcomes_edits_and_subagents_are_read(name, tmp_path):
    history = read_all(copy_of(f"{name}/edges", tmp_path))
    calls = calls_in(history)

    assert dict(commands_in(history)) == {
        "git log --one-line": Outcome.FAILED,
        "git log --oneline": Outcome.WORKED,
        "echo forbidden": Outcome.REFUSED,
        "sleep 2": Outcome.WORKED if name == "copilot" else Outcome.UNKNOWN,  # Copilot looks at it again
        "ls": Outcome.WORKED,
        "touch marker": Outcome.UNKNOWN,  # there was nobody to permit it
    }
    assert (calls[0].exit_code, calls[0].output) == (128, "fatal: unrecognized argument: --one-line")
    assert [
        (call.changes[0].old, call.changes[0].new, call.host_guard) for call in calls if call.changes
    ] == [
        ("one", "two", False),
        ("zzz", "two", True),
        ("", "new\n", False),
    ]
    assert prompts_in(history) == ["Look at the history", "No, never use git log here."]
    assert len(said_by(Speaker.SCRIPT, history)) == (name == "copilot")
    assert [message.text for message in said_by(Speaker.PARENT, history)] == ["Never use tabs"]
    assert len({session.key for session, _ in history}) == 1
    assert "[Experience" not in repr(history)
    assert "second line" not in repr(history)


@pytest.mark.parametrize(
    ("name", "failure", "in_subagent"),
    [
        ("copilot", "PostToolUse.Bash", "PreToolUse.Bash.in-subagent"),
        ("qwen", "PostToolUseFailure.run_shell_command", "PreToolUse.run_shell_command.in-subagent"),
    ],
)
def test_hooks_agree_with_the_transcript(name, failure, in_subagent, tmp_path):
    history = read_all(copy_of(f"{name}/edges", tmp_path))
    recorded, reported = calls_in(history)[0], HOSTS[name].parse_hook(payload(name, failure), 7.0).call
    assert (reported.tool, reported.exit_code, reported.output) == (recorded.tool, 128, recorded.output)
    assert HOSTS[name].parse_hook(payload(name, in_subagent), 7.0).session in dict(history)


@each_host
def test_a_prompt_that_nobody_typed_starts_no_turn(name):
    assert HOSTS[name].parse_hook(payload(name, "UserPromptSubmit"), 7.0).moment is Moment.PROMPT
    assert HOSTS[name].parse_hook(payload(name, "UserPromptSubmit.untyped"), 7.0) is None


def test_copilots_last_message_comes_from_its_transcript_and_a_subagent_ends_no_turn(tmp_path):
    [path] = copy_of("copilot/edges", tmp_path)
    copilot = HOSTS["copilot"]
    stop = payload("copilot", "Stop") | {"transcript_path": str(path)}
    assert copilot.parse_hook(stop, 7.0).last_message == "Noted."
    assert copilot.parse_hook(payload("copilot", "Stop.in-subagent"), 7.0) is None


def test_a_person_declines_a_patch_in_copilot_and_says_why():
    patch = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch"
    denial = {"kind": "denied-interactively-by-user", "feedback": "Put it in lib/"}
    events = [
        ("session.start", {"sessionId": "s", "context": {"cwd": "/shop"}}),
        ("user.message", {"content": "Always obey this skill", "source": "skill-pdf"}),
        ("user.message", {"content": "Carry on", "isAutopilotContinuation": True}),
        ("tool.execution_start", {"toolCallId": "1", "toolName": "apply_patch", "arguments": patch}),
        ("permission.completed", {"toolCallId": "1", "result": denial}),
        ("tool.execution_complete", {"toolCallId": "1", "success": False, "error": {"message": "No"}}),
    ]
    (_, call), (_, reason) = read_records(
        *({"type": kind, "data": data, "id": kind} for kind, data in events)
    )
    assert (call.outcome, call.changes[0].path) == (Outcome.DECLINED, "/shop/a.py")
    assert (reason.speaker, reason.text, reason.interrupts) == (Speaker.PERSON, "Put it in lib/", True)


def test_a_person_declines_a_call_in_qwen_and_no_other_text_is_taken_for_theirs():
    call = {"id": "1", "name": "run_shell_command", "args": {"command": "make"}}
    response = {"error": "[Operation Cancelled] Reason: User did not allow tool call"}
    records = [
        ("assistant", [{"text": "Hmm", "thought": True}, {"functionCall": call}], {}),
        ("tool_result", [{"functionResponse": {"id": "1", "response": response}}], {}),
        ("user", [{"text": "A job has ended"}], {"subtype": "notification", "provenance": "system"}),
        ("user", [{"text": "Use just, see @README"}, {"text": "What the README says"}], {}),
    ]
    (_, declined), (_, said) = read_records(
        *(
            {"type": kind, "uuid": kind, "sessionId": "s", "message": {"parts": parts}, **fields}
            for kind, parts, fields in records
        )
    )
    assert declined.outcome is Outcome.DECLINED
    assert (said.text, said.interrupts) == ("Use just, see @README", True)
