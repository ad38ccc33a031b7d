"""Cursor cannot be run without an account, so its documented payloads go through the real hooks."""

import json
import subprocess
from pathlib import Path

from experience_engine.hosts import HOSTS
from tests.hosts.support import COMMAND, apply_all, payload
from tests.support.story import Story


class Cursor:
    """Runs the hooks for an event as Cursor does: its own, and those that Claude Code has."""

    def __init__(self, xp):
        self.xp = xp

    def send(self, event, **fields):
        sent = json.dumps(payload("cursor", event) | {"workspace_roots": [str(self.xp.project)]} | fields)
        own = Path(self.xp.env["HOME"], ".cursor/hooks.json")
        hooks = json.loads(own.read_text())["hooks"][event] if own.exists() else []
        printed = [self._run(f"{hook['command']} <<'END'\n{sent}\nEND", "") for hook in hooks]
        if event != "postToolUseFailure":  # the one that it does not take over
            printed.append(self._run(HOSTS["claude"].installed_command(self.xp.env), sent))
        return [json.loads(text) for text in printed if text]

    def _run(self, command, sent):
        done = subprocess.run(
            command, shell=True, env=self.xp.env, input=sent, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout


def test_it_is_answered_in_its_own_format_and_once_an_event(xp):
    cursor = Cursor(xp)
    story = Story(xp.project).fails("git log --one-line", "fatal: unrecognized argument: --one-line")
    xp.transcript(story.runs("git log --oneline"))
    xp.run("setup", "--yes", "--agent", "claude")
    [advice] = cursor.send("preToolUse", conversation_id="through Claude Code's hook")
    assert list(advice) == ["additional_context"]
    assert "--oneline" in advice["additional_context"]

    assert "Cursor teaches nothing" in xp.run("setup", "--yes", "--mcp", "--agent", "cursor").stdout
    checks = xp.run("doctor", check=False).stdout.splitlines()
    assert ["its hook answers" in line for line in checks if "Cursor" in line] == [True]
    xp.run("remember", "Markers belong to the release script.", "--command", "touch")
    xp.run("remember", "Check Go code.", "--after-edit", "*.go", "--needs", "make check")

    [briefing] = cursor.send("sessionStart")
    assert "Markers belong" in briefing["additional_context"]
    assert cursor.send("beforeSubmitPrompt") == []
    [fix] = cursor.send("postToolUseFailure", conversation_id="another")
    assert "--oneline" in fix["additional_context"]

    touch = {"tool_input": {"command": "touch marker"}}
    [refusal] = cursor.send("preToolUse", **touch)
    assert refusal["permission"] == "deny"
    assert "This call was not run" in refusal["agent_message"]
    assert cursor.send("preToolUse", **touch, tool_use_id="again") == []

    write = {"file_path": str(xp.project / "main.go"), "content": "package main\n"}
    cursor.send("postToolUse", tool_name="Write", tool_input=write, tool_output='{"success": true}')
    assert cursor.send("stop", status="aborted") == []
    [sent_back] = cursor.send("stop")
    assert "make check" in sent_back["followup_message"]
    assert cursor.send("beforeSubmitPrompt", prompt=sent_back["followup_message"]) == []
    assert cursor.send("stop", loop_count=1) == []

    # Three failures in a row are a loop. Two that each came through both hooks are not.
    failed = {"tool_input": {"command": "make"}, "tool_output": '{"exitCode": 2, "output": "Error: no rule"}'}
    replies = [cursor.send("postToolUse", **failed, tool_use_id=f"make {number}") for number in range(3)]
    assert ["Loop" in str(reply) for reply in replies] == [False, False, True]

    xp.run("uninstall")
    assert list(Path(xp.env["HOME"], ".cursor").iterdir()) == []


def test_only_what_a_write_adds_to_a_file_counts(tmp_path):
    (tmp_path / "a.py").write_text("print(1)\n")
    write = {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "print(1)\nx = 2\n"}}
    sent = payload("cursor", "preToolUse") | write | {"workspace_roots": [str(tmp_path)]}
    [change] = HOSTS["cursor"].parse_hook(sent, 7.0).call.changes
    assert (change.path, change.old) == (str(tmp_path / "a.py"), "print(1)\n")


def test_the_users_own_hooks_stay_as_they_were(env):
    path, cursor = Path(env["HOME"], ".cursor/hooks.json"), HOSTS["cursor"]
    path.parent.mkdir()
    before = b'\xef\xbb\xbf{\r\n\t"version": 1,\r\n\t"hooks": {"stop": [{"command": "./mine"}]}\r\n}\r\n'
    path.write_bytes(before)
    for command in (COMMAND.replace("/x/", "/old/"), COMMAND):
        apply_all(cursor.plan_install(env, command), env)
    stop = json.loads(path.read_bytes())["hooks"]["stop"]
    assert [hook["command"] for hook in stop] == ["./mine", f"{{ {COMMAND}; }}"]
    apply_all(cursor.plan_uninstall(env), env)
    assert path.read_bytes() == before
