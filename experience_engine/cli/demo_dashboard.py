"""`experience demo --dashboard`: a daemon in this process, on an invented history in a throw-away home."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from dataclasses import replace

from experience_engine.cli.dashboard import offer
from experience_engine.cli.terminal import say
from experience_engine.core.events import Call
from experience_engine.demo import history
from experience_engine.demo.player import lived, play_all
from experience_engine.engine import Engine
from experience_engine.environment.home import find_home
from experience_engine.hosts.base import Batch
from experience_engine.ipc.launcher import hook_command
from experience_engine.server import serving
from experience_engine.server.control.dashboard import dashboard
from experience_engine.server.daemon import Daemon
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store

_TIME_TO_LOOK = 5.0


def show_dashboard(*, opens: bool) -> None:
    """Serves the dashboard until it is interrupted."""
    # The user's variables could name their agents, their team's database or a paid model.
    for name in [
        name for name in os.environ if name.upper().startswith(("EXPERIENCE_", "EXP_", "FASTEMBED_"))
    ]:
        del os.environ[name]

    def ready(daemon: Daemon) -> None:
        threading.Thread(target=_accompany, args=(daemon, opens), daemon=True).start()

    with tempfile.TemporaryDirectory(prefix="experience-demo-") as folder:
        os.environ.update(EXPERIENCE_HOME=folder, EXP_USER="demo", EXP_SERVER_PORT="0", HF_HUB_OFFLINE="1")
        home = find_home()
        home.prepare()
        home.stopped_file.touch()  # so that a hook which comes too late starts no other daemon
        with closing(Engine(Store(open_database(home, Settings())), Settings())) as engine:
            play_all(engine, history.sessions(time.time()))
            engine.store.save()
        say("The real engine has lived through ten invented weeks. Nothing of yours is read or changed.")
        say("Press Ctrl-C to stop, and all of it is erased.", "dim")
        serving.serve(home, needs_token=True, detached=False, ready=ready)


def _accompany(daemon: Daemon, opens: bool) -> None:
    # Some browsers do not return until they are closed.
    url = dashboard(daemon)["url"]
    threading.Thread(target=lambda: offer(url, opens=opens), daemon=True).start()
    if not daemon.stopping.wait(_TIME_TO_LOOK):
        _one_more_session(daemon)


def _one_more_session(daemon: Daemon) -> None:
    """Plays a session through the real hook, so that a save arrives live and its time is a measured one."""
    script = history.latest(time.time())

    def is_refused(call: Call) -> bool:
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": script.session.id,
            "cwd": script.root,
            "tool_name": call.tool,
            "tool_input": {"command": call.command},
        }
        command = hook_command(daemon.home, script.session.host)
        reply = subprocess.run(command, shell=True, input=json.dumps(payload), capture_output=True, text=True)
        return bool(json.loads(reply.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision"))

    events = [replace(event, at=time.time()) for event in lived(script, is_refused)]
    daemon.write(lambda engine: engine.observe(Batch(script.session, events), script.project))
