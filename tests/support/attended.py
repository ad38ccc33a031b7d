"""Runs an agent as a person would have it: in a terminal, or as a server that outlives the turn."""

import json
import os
import pty
import signal
import subprocess
import threading
import urllib.request
from contextlib import contextmanager, suppress

from tests.support.agents import _LAUNCHERS
from tests.support.isolation import free_port
from tests.support.model import scripted_model
from tests.support.product import eventually


@contextmanager
def gemini_in_terminal(agent, project, prompt, steps):
    """Gives the scripted model while the turn runs."""
    with scripted_model("gemini", steps) as model:
        arguments, variables = _LAUNCHERS["gemini"](model.url, True, False)
        arguments = [*(word for word in arguments if word != "-p"), "-i", prompt]
        with _running(agent, arguments, project, agent.environment(model.url) | variables):
            yield model


@contextmanager
def opencode_as_server(agent, project, prompt, steps):
    """Gives the scripted model once the agent has first stopped."""
    with scripted_model("opencode", steps) as model:
        port, (_, variables) = free_port(), _LAUNCHERS["opencode"](model.url, True, False)
        arguments = ["serve", "--hostname", "127.0.0.1", "--port", str(port)]
        with _running(agent, arguments, project, agent.environment(model.url) | variables) as screen:
            eventually(lambda: b"listening" in screen)
            session = _post(port, "/session", {})["id"]
            _post(port, f"/session/{session}/message", {"parts": [{"type": "text", "text": prompt}]})
            yield model


@contextmanager
def _running(agent, arguments, project, env):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [agent.program, *arguments],
        cwd=project,
        env=env | {"PWD": str(project), "TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)
    screen = bytearray()
    threading.Thread(target=_drain, args=(ours, screen), daemon=True).start()
    try:
        yield screen
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _drain(terminal, screen):
    with suppress(OSError):
        while data := os.read(terminal, 65536):
            screen.extend(data)
    os.close(terminal)


def _post(port, path, body):
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=240) as response:
        return json.load(response)
