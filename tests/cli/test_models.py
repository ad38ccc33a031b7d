"""The wizard's step about models."""

import os
import pty
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.fake_provider import FakeProvider, Status
from tests.support.isolation import free_port


@pytest.fixture
def ollama(xp):
    Path(xp.env["HOME"], ".claude").mkdir()
    with FakeProvider() as server:
        xp.configure(f'ollama_url = "{server.url}"\n')
        yield server


def wizard(xp, *answers):
    """Declines the extras, agrees to the hooks, and gives the answers about models."""
    ours, theirs = pty.openpty()
    os.write(ours, "\n".join(("n", "n", "y", *answers, "")).encode())
    command = [sys.executable, "-m", "experience_engine", "setup", "--agent", "claude"]
    try:
        # With no terminal of its own, it cannot ask the developer's for a key.
        done = subprocess.run(
            command, stdin=theirs, capture_output=True, text=True, timeout=120, start_new_session=True
        )
    finally:
        os.close(ours)
        os.close(theirs)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def chosen(xp):
    settings = tomllib.loads(xp.home.config_file.read_text())
    return {name: it for name, it in settings.items() if name.startswith(("brain", "embed")) and it}


def local(xp):
    return xp.run("setup", "--yes", "--agent", "claude", "--local", check=False)


def test_a_running_ollama_is_noticed_and_a_model_that_it_has_is_offered_and_tried(xp, ollama):
    ollama.models = ["nomic-embed-text:latest", "llama3.2:latest"]
    said = wizard(xp, "y", "", "", "")
    assert "Ollama is running" in said
    assert "ollama:llama3.2:latest answers." in said
    assert chosen(xp) == {
        "brain_provider": "ollama",
        "brain_model": "llama3.2:latest",
        "embed_provider": "builtin",
    }


def test_without_ollama_none_is_offered_and_no_model_is_needed(xp):
    xp.configure(f'ollama_url = "http://127.0.0.1:{free_port()}"\n')
    assert "Ollama is running" not in wizard(xp, "")
    assert chosen(xp) == {}


def test_a_choice_that_fails_is_explained_and_not_saved(xp, ollama):
    ollama.answer = lambda prompt: Status(404, "model not found")
    assert "ollama pull absent" in wizard(xp, "y", "ollama", "absent", "", "n")
    assert chosen(xp) == {}


def test_local_picks_and_tries_ollama_for_both_models(xp, ollama):
    assert local(xp).returncode == 0
    assert chosen(xp) == {
        "brain_provider": "ollama",
        "brain_model": "qwen2.5:3b",
        "embed_provider": "ollama",
        "embed_model": "nomic-embed-text:latest",
    }
    assert (len(ollama.prompts), ollama.embedded) == (1, ["ready"])
    assert xp.json("stats")["brain"]["daily_cap"] == 100


def test_local_leaves_an_earlier_providers_address_and_key_behind(xp, ollama):
    with FakeProvider() as earlier:
        xp.configure(
            f'ollama_url = "{ollama.url}"\nbrain_provider = "custom"\n'
            f'brain_endpoint = "{earlier.url}"\nbrain_key = "theirs"\n'
        )
        assert local(xp).returncode == 0
        assert earlier.requests == []
    assert not any("authorization" in it.headers for it in ollama.requests)


def test_local_says_what_to_do_when_ollama_has_no_model_or_is_not_running(xp, ollama):
    ollama.models = []
    assert "ollama pull qwen2.5:3b" in local(xp).stderr
    xp.configure(f'ollama_url = "http://127.0.0.1:{free_port()}"\n')
    assert "ollama serve" in local(xp).stderr
    assert chosen(xp) == {}
