"""The product as a user has it: the command, the daemon and the hook, in a test's own home."""

import json
import subprocess
import sys
import time
import uuid
from pathlib import Path

from experience_engine.environment.home import find_home
from experience_engine.hosts.claude.writing import transcript_of
from experience_engine.ipc.connection import Connection
from experience_engine.ipc.launcher import hook_command

PATIENCE = 60


def eventually(condition):
    """Waits for the daemon's background work, and returns what the condition gave."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Product:
    def __init__(self, env):
        self.env = env
        self.home = find_home(env)
        self.connection = Connection(self.home)
        self.project = Path(env["HOME"], "shop")
        self.project.mkdir(parents=True, exist_ok=True)

    def run(self, *arguments, check=True, input="", cwd=None):
        """Runs `experience`, by default in the project's folder."""
        command = [sys.executable, "-m", "experience_engine", *map(str, arguments)]
        done = subprocess.run(
            command,
            env=self.env,
            cwd=cwd or self.project,
            input=input,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def call(self, operation, **arguments):
        """A control operation of the running daemon, without the cost of a process."""
        return self.connection.send("POST", f"/control/{operation}", arguments)

    def configure(self, text):
        self.home.config_folder.mkdir(parents=True, exist_ok=True)
        self.home.config_file.write_text(text)

    def transcript(self, story):
        """Writes a story where Claude Code would."""
        path = Path(self.env["HOME"], ".claude", "projects", "shop", f"{story.session.id}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(transcript_of(story.batch))
        return path

    def learn(self, *stories):
        return self.json("learn", *map(self.transcript, stories))

    def hook(self, event, session=None, **fields):
        """Runs the real hook as Claude Code would, and returns its reply, or {} for silence."""
        payload = {
            "hook_event_name": event,
            "session_id": session or str(uuid.uuid4()),
            "cwd": str(self.project),
        }
        done = subprocess.run(
            hook_command(self.home, "claude"),
            shell=True,
            env=self.env,
            input=json.dumps(payload | fields),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def before(self, command, session=None, **fields):
        """What the agent is told before a shell command."""
        reply = self.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": command}, **fields)
        said = reply.get("hookSpecificOutput", {})
        return said.get("permissionDecisionReason") or said.get("additionalContext", "")

    def files(self):
        """The content of every file that we keep."""
        return {path: path.read_bytes() for path in self.home.data_folder.rglob("*") if path.is_file()}

    def close(self):
        if self.home.socket.parent.exists():
            self.home.stopped_file.touch()
        self.connection.stop()
