"""Each real CLI, with our adapter's settings and answers around a stand-in for the daemon."""

import json
import shlex
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome, Project, Speaker
from experience_engine.core.moments import SILENCE, Answer, Moment
from experience_engine.hosts import HOSTS, transcripts_under
from experience_engine.hosts.projects import project_at
from tests.hosts.support import COMMAND, apply_all, calls_in, prompts_in, read_all, said_by
from tests.support.agents import AGENTS, Agent, Say, Shell, Tool, git_project
from tests.support.attended import opencode_as_server
from tests.support.edits import file_steps
from tests.support.model import scripted_model
from tests.support.product import eventually

RELAY = """
import os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as line:
    line.sendall(b"%d\\n" % os.getpid() + sys.stdin.buffer.read())
    line.shutdown(socket.SHUT_WR)
    sys.stdout.buffer.write(line.makefile("rb").read())
"""


def answer_to(ask):
    if ask.moment is Moment.SESSION_START:
        return Answer("[Experience] the briefing", notice="a notice for the person")
    if ask.moment is Moment.PROMPT:
        return Answer("[Experience] an offer")
    if ask.moment is Moment.END_OF_TURN:
        return (
            Answer("[Experience] owed\nNever skip the lint") if ask.last_message == "Finished." else SILENCE
        )
    if ask.moment is Moment.AFTER_CALL:
        return (
            Answer("[Experience] the fix\nits second line") if ask.call.outcome is Outcome.FAILED else SILENCE
        )
    if "forbidden" in ask.call.command:
        return Answer("[Experience] a refusal", refuses=True)
    return Answer("[Experience] a warning")


@pytest.fixture
def hooked(env, tmp_path):
    """Registers the stand-in with a host, and gives the list of what it is asked."""
    asks, hosts = [], []

    class StandIn(StreamRequestHandler):
        def handle(self):
            pid, payload = int(self.rfile.readline()), json.load(self.rfile)
            if not (ask := hosts[0].parse_hook(payload, 1.0)):
                return
            asks.append(replace(ask, headless=hosts[0].is_headless(payload, pid)))
            if reply := hosts[0].format_answer(payload, answer_to(ask)):
                self.wfile.write(json.dumps(reply).encode())

    def register(name):
        hosts.append(HOSTS[name])
        program = tmp_path / "odd 'folder'" / "experience-hook"
        program.parent.mkdir()
        program.write_text(RELAY)
        line = shlex.join([sys.executable, "-I", "-S", str(program), str(server.server_address[1])])
        apply_all(HOSTS[name].plan_install(env, f"{line} 2>/dev/null || true"), env)
        return asks

    with ThreadingTCPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield register
        server.shutdown()


def history_of(name, env):
    return read_all(
        path for folder in HOSTS[name].transcript_folders(env) for path in transcripts_under(folder)
    )


@pytest.mark.parametrize("name", AGENTS)
def test_context_and_a_refusal_reach_the_model_and_are_not_read_back(name, env, tmp_path, hooked):
    project, asks = git_project(tmp_path / "shop"), hooked(name)
    steps = [Shell("git log --one-line"), Shell("touch forbidden"), Shell("git log --oneline"), Say("Done.")]

    first, after_failure, after_refusal, last = Agent(name, env).run(project, "Show the log", steps).requests

    assert "the briefing" in first
    assert "an offer" in first
    assert "the fix" in after_failure
    assert ("a warning" in after_failure) is not asks[0].defers_advice
    assert "a refusal" in after_refusal
    assert "a notice" not in last
    assert not (project / "forbidden").exists()

    history = history_of(name, env)
    assert [(call.command, call.outcome) for call in calls_in(history)] == [
        ("git log --one-line", Outcome.FAILED),
        ("touch forbidden", Outcome.REFUSED),
        ("git log --oneline", Outcome.WORKED),
    ]
    asker = Speaker.PERSON if name == "gemini" else Speaker.SCRIPT  # Gemini's chats do not mark a script
    assert [message.text for message in said_by(asker, history)] == ["Show the log"]
    assert "[Experience" not in repr(history)
    assert "second line" not in repr(history)

    def results(calls):
        return [(call.command, call.exit_code, call.output) for call in calls if call.exit_code is not None]

    assert results(ask.call for ask in asks if ask.call) == results(calls_in(history))
    assert [ask.prompt for ask in asks if ask.prompt] == ["Show the log"]
    assert {ask.session.key for ask in asks} == {session.key for session, _ in history}
    assert Path(asks[-1].transcript).is_file()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_edits_and_the_end_of_the_turn_are_reported_and_our_message_is_no_prompt(name, env, tmp_path, hooked):
    project, asks, agent = git_project(tmp_path / "shop"), hooked(name), Agent(name, env)
    steps = [*file_steps(name, project / "a.txt"), Say("Finished."), Say("Linted.")]

    def endings():
        return [ask for ask in asks if ask.moment is Moment.END_OF_TURN]

    if name == "opencode":
        with opencode_as_server(agent, project, "Count", steps) as model:
            eventually(lambda: len(endings()) == 2)
        requests = model.requests
    else:
        requests = agent.run(project, "Count", steps).requests

    assert ["Never skip the lint" in request for request in requests] == [False, False, False, True]
    assert [(ask.sent_back, ask.headless) for ask in endings()] == [
        (False, name != "opencode"),
        (True, name != "opencode"),
    ]
    assert endings()[1].last_message.endswith("Linted.")
    finished = [ask.call for ask in asks if ask.moment is Moment.AFTER_CALL]
    assert [(call.outcome, call.changes[0].path, call.changes[0].new) for call in finished] == [
        (Outcome.WORKED, str(project / "a.txt"), text) for text in ("one", "two")
    ]
    assert [ask.prompt for ask in asks if ask.moment is Moment.PROMPT] == ["Count"]
    assert prompts_in(history_of(name, env)) == ["Count"]


def test_an_isolated_claude_subagents_edit_is_reported_and_rooted_at_its_worktree(env, tmp_path, hooked):
    project, asks = git_project(tmp_path / "shop"), hooked("claude")
    task = {"description": "Write", "prompt": "Write", "isolation": "worktree", "run_in_background": False}
    steps = [Tool("Agent", task), Tool("Write", {"file_path": "a.txt", "content": "one"}), Say("Wrote.")]

    Agent("claude", env).run(project, "Delegate it", steps)

    (hooked_edit,) = (ask for ask in asks if ask.moment is Moment.AFTER_CALL and ask.call.changes)
    (read_edit,) = (call for call in calls_in(history_of("claude", env)) if call.changes)
    assert hooked_edit.session.agent
    for call in (hooked_edit.call, read_edit):
        root = project_at(Project(str(project), str(project)), call).root
        assert "/.claude/worktrees/" in root
        assert ParsedCall(call, root).edits == ("a.txt",)


def test_advice_grants_no_permission_in_the_one_host_where_a_hook_can(env, tmp_path, hooked):
    project, agent = git_project(tmp_path / "shop"), Agent("claude", env)
    hooked("claude")

    run = agent.run(project, "Make a file", [Shell("touch made")], permitted=False)

    assert "the briefing" in run.requests[0]
    assert not (project / "made").exists()


def test_opencode_gets_advice_after_a_tool_error_and_reports_subagents(env, tmp_path, hooked):
    project, asks = git_project(tmp_path / "shop"), hooked("opencode")
    task = Tool("task", {"description": "Look", "prompt": "Look around", "subagent_type": "general"})
    steps = [Tool("read", {"filePath": str(project / "absent")}), task, Shell("echo child"), Say("Looked.")]

    run = Agent("opencode", env).run(project, "Read it", steps)

    assert "the fix" in run.requests[1]
    sessions = {session for session, _ in history_of("opencode", env)}
    assert len(sessions) == 2
    assert {ask.session for ask in asks} == sessions


def test_codex_and_we_agree_on_which_hooks_are_trusted(env, tmp_path):
    agent, codex = Agent("codex", env), HOSTS["codex"]
    apply_all(codex.plan_install(env, COMMAND), env)
    assert "trust" in codex.steps_left(env)[0]

    with Path(env["HOME"], ".codex", "config.toml").open("a") as config:
        for hook in codex_hooks(agent, tmp_path):
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    apply_all(codex.plan_mcp(env, ["experience", "mcp"], {}), env)
    assert [hook["trustStatus"] for hook in codex_hooks(agent, tmp_path)] == ["trusted"] * 5
    assert codex.steps_left(env) == []

    apply_all(codex.plan_install(env, COMMAND.replace("/y/", "/z/")), env)
    assert "trust" in codex.steps_left(env)[0]


def codex_hooks(agent, folder):
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        scripted_model("codex", []) as model,
        subprocess.Popen([agent.program, "app-server"], env=agent.environment(model.url), **pipes) as server,
    ):
        print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
        reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
    return reply["result"]["data"][0]["hooks"]
