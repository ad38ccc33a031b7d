"""A configured model, through the real daemon, the command line and real child processes."""

import fcntl
import json
import os
import re
import shlex
import signal
import sys
import time
import tomllib
from pathlib import Path

import pytest

from experience_engine.core.events import Session
from experience_engine.providers import ProviderError, make_brain
from experience_engine.reflection.answers import answer_schema
from experience_engine.settings import Settings
from tests.support import model as scripted
from tests.support.agents import _LAUNCHERS, Agent, Say
from tests.support.fake_provider import FakeProvider, Raw
from tests.support.isolation import REPOSITORY
from tests.support.product import eventually
from tests.support.reflecting import answer, wish
from tests.support.story import Story

ADVICE = "Leave `vendor` alone: a tool writes it."


def correction(root, hours_ago=2):
    return (
        Story(root, time.time() - 3600 * hours_ago)
        .says("Fix the parser")
        .edits("vendor/x.py", "a", "b")
        .says("hm, a tool writes vendor")
    )


def teacher(prompt):
    if "a tool writes vendor" not in prompt:
        return answer()
    return answer(new=[wish(prompt, ADVICE, "a tool writes vendor", {"kind": "path", "path": "vendor"})])


def command_brain(command, **settings):
    return make_brain(Settings(brain_provider="command", brain_command=command, **settings))


def holding(lock):
    """A command whose grandchild holds a lock for as long as it lives."""
    code = (
        f"import fcntl, time; f = open({str(lock)!r}, 'w'); fcntl.flock(f, 2); print(1, file=f, flush=True)"
    )
    return f"{shlex.join([sys.executable, '-c', code + '; time.sleep(120)'])} | cat"


def is_free(lock):
    with lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_nothing_is_sent_until_a_model_is_chosen_and_then_what_was_shown_is_sent_once_within_the_cap(xp):
    xp.learn(correction(xp.project))
    assert "No language model is set" in xp.run("reflect", check=False).stderr
    (shown,) = xp.json("reflect", "--dry-run")
    xp.run("stop")
    with FakeProvider() as fake:
        fake.answer = teacher
        xp.configure(f'brain_provider = "ollama"\nollama_url = "{fake.url}"\nbrain_daily_cap = 1')
        xp.run("start")
        eventually(lambda: xp.call("stats", since="all")["brain"]["accepted"])
        assert "Nothing more waits" in xp.run("reflect").stdout
        assert [lesson["advice"] for lesson in xp.json("list")] == [ADVICE]

        xp.learn(Story(xp.project, time.time() - 60).says("Add a cart"))
        assert "brain_daily_cap" in xp.run("reflect").stdout
        assert fake.prompts == [shown["prompt"]]
    spent = xp.json("stats")["brain"]
    assert (spent["calls_today"], spent["waiting"]) == (1, 1)
    assert spent["tokens_today"] > shown["tokens"]


def test_reflect_tells_what_was_changed_refused_and_set_aside_and_an_agent_is_not_asked_it_again(xp):
    def partly_invented(prompt):
        if "What the verifier objected to" in prompt:
            return answer()
        invented = {"claim": "wish", "advice": "Use tabs.", "said": [{"message": "M9", "words": "use tabs"}]}
        return answer(new=[*json.loads(teacher(prompt)).get("new", ()), invented])

    with FakeProvider() as fake:
        xp.configure(f'brain_provider = "ollama"\nollama_url = "{fake.url}"\nbrain_daily_cap = 5')
        fake.answer = partly_invented
        xp.learn(Story(xp.project, time.time() - 60).says("Add a cart"))
        assert xp.call("request_for_agent", folder=str(xp.project))
        assert xp.json("reflect") == {"requests": 2, "changes": [], "rejected": 1, "stopped": ""}
        assert xp.call("request_for_agent", folder=str(xp.project)) is None

        fake.answer = lambda prompt: "Sure!"
        xp.learn(Story(xp.project, time.time() - 50).says("Add a till"))
        assert "no usable answer" in xp.run("reflect", check=False).stderr
        assert "Change brain_model" in xp.call("reflect")["stopped"]

        fake.answer = partly_invented  # the cap leaves no room for its second try
        xp.learn(correction(xp.project, hours_ago=0.01))
        assert ADVICE in xp.run("reflect").stdout
        assert len(fake.prompts) == 5


def test_a_replay_asks_the_model_only_when_told_to_and_learns_without_hindsight(xp):
    first = correction(xp.project, hours_ago=5)
    for count in range(12):
        first.says(f"Task {count}: {'words ' * 70}")
    paths = [xp.transcript(story) for story in (first.replies("Done."), correction(xp.project))]
    with FakeProvider() as fake:
        fake.answer = teacher
        xp.configure(f'brain_provider = "ollama"\nollama_url = "{fake.url}"')
        assert xp.json("replay", *paths)["reminders"] == 0
        assert not fake.prompts
        assert xp.json("replay", "--model", *paths)["reminders"] == 1


def test_a_command_gets_the_request_in_an_empty_folder_that_is_not_learned_from(engine):
    os.environ["EXPERIENCE_BRAIN_KEY"] = "ours"
    reply = command_brain('cat; echo; pwd; ls -A; echo "key=$EXPERIENCE_BRAIN_KEY"').ask(
        "Hi", {"type": "object"}
    )
    request, folder, key = reply.splitlines()
    assert (json.loads(request), key) == ({"prompt": "Hi", "schema": {"type": "object"}}, "key=")
    assert engine.project_of(Session("claude", "child", folder)) is None
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "Set brain_command"),
        ("true", "printed nothing"),
        ("echo no quota >&2; exit 3", "status 3.*no quota"),
    ],
)
def test_a_command_that_fails_is_explained(command, message):
    with pytest.raises(ProviderError, match=message):
        command_brain(command).ask("Hi")


def test_a_command_and_its_children_end_at_the_deadline(tmp_path):
    lock = tmp_path / "lock"
    lock.touch()
    with pytest.raises(ProviderError, match="brain_timeout"):
        command_brain(holding(lock), brain_timeout=1).ask("Hi")
    eventually(lambda: is_free(lock))


def test_a_command_ends_with_a_daemon_that_is_killed_and_what_it_was_asked_still_waits(xp, tmp_path):
    lock = tmp_path / "lock"
    xp.learn(correction(xp.project))
    xp.connection.stop()
    xp.configure(f'brain_provider = "command"\nbrain_command = {json.dumps(holding(lock))}')
    xp.connection.start()
    eventually(lambda: lock.exists() and lock.read_text())
    assert not is_free(lock)
    os.kill(xp.connection.pid(), signal.SIGKILL)
    eventually(lambda: is_free(lock))
    xp.configure("")
    assert xp.json("reflect", "--dry-run")


def test_claude_may_think_before_it_answers_and_says_so_if_it_runs_out():
    def reply(stop_reason, *texts):
        blocks = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]
        blocks += [{"type": "text", "text": text} for text in texts]
        return Raw(json.dumps({"type": "message", "content": blocks, "stop_reason": stop_reason}))

    with FakeProvider() as fake:
        fake.script(reply("end_turn", "{}"), reply("max_tokens"), reply("max_tokens", '{"new": ['))
        brain = make_brain(Settings(brain_provider="claude", brain_endpoint=fake.url, brain_key="k"))
        assert brain.ask("Judge.", answer_schema()) == "{}"
        assert fake.requests[0].body["max_tokens"] >= 16_000
        for _ in range(2):
            with pytest.raises(ProviderError, match="before its answer was whole"):
                brain.ask("Judge.", answer_schema())


def test_the_documented_wrapper_works_with_the_real_cli(env, monkeypatch):
    page = (REPOSITORY / "docs/providers.md").read_text("utf-8")
    settings = tomllib.loads(re.search(r'```toml\n(brain_provider = "command".*?)```', page, re.DOTALL)[1])
    monkeypatch.setattr(scripted, "_offers_tools", lambda body: True)  # the wrapper offers none
    with scripted.scripted_model("claude", [Say(answer())]) as model:
        os.environ.update(
            Agent("claude", env).environment(model.url) | _LAUNCHERS["claude"](model.url, False, False)[1]
        )
        assert make_brain(Settings(**settings)).ask("Judge this.", answer_schema()) == answer()
    assert "Judge this." in model.requests[0]
    assert not list(Path(env["HOME"]).glob(".claude/projects/*/*.jsonl"))
