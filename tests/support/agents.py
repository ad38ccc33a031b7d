"""Runs the real coding agents, headless, in a test's home and against a scripted model."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.isolation import TOOLS, missing
from tests.support.model import Say, Shell, Tool, scripted_model

__all__ = ["AGENTS", "Agent", "Run", "Say", "Shell", "Tool", "git_project"]

AGENTS = ("claude", "codex", "gemini", "opencode")
PROGRAMS = TOOLS / "agents" / "node_modules" / ".bin"

_NEED_NODE_22 = ("copilot", "qwen")
_PATIENCE = 240
_FOLDERS = {"claude": ".claude", "codex": ".codex", "gemini": ".gemini", "opencode": ".config/opencode"}
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}


@dataclass(frozen=True)
class Run:
    requests: list[str]
    """The text of each request that offered tools. `requests[n]` holds the result of the nth step."""
    output: str
    """What the CLI printed."""


class Agent:
    """Settings go on the command line where the CLI allows it, so they never get in the way of ours."""

    def __init__(self, name, env):
        programs = TOOLS / "more-agents" / "node_modules" / ".bin" if name in _NEED_NODE_22 else PROGRAMS
        self.name, self.env, self.program = name, env, programs / name
        if not self.program.exists():
            missing(name)
        folder = Path(env["HOME"], _FOLDERS.get(name, f".{name}"))
        folder.mkdir(parents=True, exist_ok=True)
        if name == "gemini":
            path = folder / "settings.json"
            settings = json.loads(path.read_text()) if path.exists() else {}
            if _GEMINI_SETTINGS | settings != settings:
                path.write_text(json.dumps(_GEMINI_SETTINGS | settings, indent=2) + "\n")

    def run(self, project, prompt, steps, *, permitted=True, resume=False):
        """One turn. Without `permitted`, the user has allowed no command that changes anything."""
        with scripted_model(self.name, steps) as model, tempfile.TemporaryFile() as printed:
            arguments, variables = _LAUNCHERS[self.name](model.url, permitted, resume)
            process = subprocess.Popen(
                [self.program, *arguments, prompt],
                cwd=project,
                env=self.environment(model.url) | variables | {"PWD": str(project)},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            )
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            printed.seek(0)
            output = printed.read().decode(errors="replace")
            assert process.wait() == 0, f"{self.name} exited with {process.returncode}:\n{output}"
            assert model.requests, f"{self.name} never asked the model:\n{output}"
            return Run(model.requests, output)

    def environment(self, dead_end):
        """Whatever the CLI would fetch from elsewhere goes to a proxy on loopback that refuses it."""
        proxies = {"http_proxy": dead_end, "https_proxy": dead_end, "no_proxy": "127.0.0.1,localhost"}
        proxies |= {name.upper(): value for name, value in proxies.items()}
        return {**self.env, **proxies, "PATH": f"{self.program.parent}{os.pathsep}{self.env['PATH']}"}


def git_project(folder):
    """A repository with one commit."""
    folder.mkdir(parents=True, exist_ok=True)
    author = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    for arguments in (["init", "-q"], [*author, "commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder


def _claude(url, permitted, resume):
    arguments = ["--allowedTools", "Bash,Edit,Write,Read"] * permitted + ["--continue"] * resume
    return [*arguments, "--permission-mode", "manual", "-p"], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }


def _codex(url, permitted, resume):
    provider = f'{{name="mock", base_url="{url}/v1", env_key="MOCK_KEY", wire_api="responses"}}'
    settings = (
        'model_provider="mock"',
        f"model_providers.mock={provider}",
        "check_for_update_on_startup=false",
        "analytics.enabled=false",
    )
    sandbox = "danger-full-access" if permitted else "read-only"
    # Hooks can be trusted only in the TUI.
    arguments = ["exec", "-s", sandbox, "--dangerously-bypass-hook-trust"]
    arguments += [word for setting in settings for word in ("-c", setting)]
    return arguments + ["resume", "--last"] * resume, {"MOCK_KEY": "dummy"}


def _gemini(url, permitted, resume):
    arguments = ["-m", "gemini-2.5-pro", "--approval-mode", "yolo" if permitted else "default"]
    return [*arguments, *["--resume", "latest"] * resume, "-p"], {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def _opencode(url, permitted, resume):
    settings = {
        "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}},
        "permission": dict.fromkeys(("bash", "edit"), "allow" if permitted else "ask"),
    }
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    return ["run", *["--continue"] * resume], {
        **{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches},
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        "npm_config_offline": "true",
    }


def _copilot(url, permitted, resume):
    return [*["--allow-all"] * permitted, *["--continue"] * resume, "-p"], {
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "COPILOT_OFFLINE": "true",
    }


def _qwen(url, permitted, resume):
    arguments = ["--auth-type", "anthropic", "--approval-mode", "yolo" if permitted else "default"]
    return [*arguments, *["--continue"] * resume, "-p"], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_MODEL": "scripted",
        "QWEN_USAGE_STATISTICS_ENABLED": "false",
    }


_LAUNCHERS = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "copilot": _copilot,
    "qwen": _qwen,
}
