"""The wizard's questions about the embedder and the language model, and its last word on what waits."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing

import click

from experience_engine.cli.terminal import count, heading, say
from experience_engine.core.errors import ExperienceError
from experience_engine.environment.home import Home
from experience_engine.install.extras import install_missing_extras
from experience_engine.ipc.connection import Connection
from experience_engine.providers import (
    BRAIN_PRESETS,
    EMBED_PRESETS,
    Preset,
    make_brain,
    make_embedder,
    ollama_models,
)
from experience_engine.settings import Settings

AGENT_AS_MODEL = (
    "Let your agents propose a lesson when you correct them (adds an MCP server and a `reflect` skill)?"
)


def say_what_waits(connection: Connection) -> None:
    """Ends the wizard with what is left to learn, and how to start."""
    waiting = connection.call("waiting_for_model")
    lines = []
    if waiting["episodes"]:
        if waiting["has_provider"]:
            how = "Your model reads them in the background. `experience reflect` does it now."
        elif waiting["has_agent"]:
            how = "To have your agent read them, start it in a project and tell it: use the reflect skill."
        else:
            how = "To have your agent read them, run `experience setup --mcp`. Nothing is sent until you ask."
        moments = count(waiting["episodes"], "message or failure", "messages and failures")
        lines.append(f"{moments} may hold rules that only a language model can find. {how}")
    if waiting["proposals"]:
        lines.append(
            f"{count(waiting['proposals'], 'proposed lesson')} can be decided in `experience review`."
        )
    if lines:
        heading("Waiting")
    for line in lines:
        say(f"- {line}")


def choose_models(settings: Settings, home: Home, *, ask: bool, local: bool) -> dict[str, str]:
    """The settings to change, each choice having been tried."""
    if not (ask or local):
        return {}
    pulled = ollama_models(settings.ollama_url)
    if local:
        return _tried(_local(pulled, settings.ollama_url), settings, home)
    if pulled is not None:
        say("Ollama is running here, and can serve as the language model.")
    if not click.confirm(
        "No model or key is needed. Choose one to learn more in the background?", default=False
    ):
        return {}
    has = _best_of(pulled or [])
    while True:
        usual = "ollama" if has["brain"] else settings.brain_provider
        chosen = _ask("brain", "Language model", BRAIN_PRESETS, usual, has["brain"])
        chosen |= _ask("embed", "Embeddings", EMBED_PRESETS, settings.embed_provider, has["embed"])
        try:
            return _tried(chosen, settings, home)
        except ExperienceError as error:
            say(str(error), "red")
        if not click.confirm("Choose again? (no keeps the present models)", default=True):
            return {}


def _local(pulled: list[str] | None, url: str) -> dict[str, str]:
    if pulled is None:
        raise ExperienceError(
            f"--local needs Ollama, and none answers at {url}. Start it with `ollama serve`."
        )
    has = _best_of(pulled)
    if not has["brain"]:
        usual = BRAIN_PRESETS["ollama"].model
        raise ExperienceError(f"Ollama has no language model. Run `ollama pull {usual}`.")
    # An earlier provider's address would take Ollama's place, and its key would be sent along.
    return {
        f"{role}_{name}": value
        for role, model in has.items()
        if model
        for name, value in {"provider": "ollama", "model": model, "endpoint": "", "key": ""}.items()
    }


def _best_of(pulled: list[str]) -> dict[str, str]:
    """For each role, a model that Ollama has, or nothing."""
    usual = BRAIN_PRESETS["ollama"].model
    chatting = [name for name in pulled if "embed" not in name]
    return {
        "brain": usual if usual in pulled else next(iter(chatting), ""),
        "embed": next((name for name in pulled if "embed" in name), ""),
    }


def _ask(role: str, title: str, presets: Mapping[str, Preset], default: str, pulled: str) -> dict[str, str]:
    name = click.prompt(title, default, type=click.Choice(list(presets), case_sensitive=False))
    preset = presets[name]
    model = pulled if name == "ollama" and pulled else preset.model
    if preset.needs_key or preset.needs_endpoint or name == "command":
        say(f"Redacted excerpts of your sessions (past ones too) and rules will go to: {preset.title}.")
    if name == "command":
        return {"brain_provider": name, "brain_command": click.prompt("  Command")}
    return {
        f"{role}_provider": name,
        f"{role}_model": click.prompt("  Model", model or None) if preset.api else "",
        f"{role}_endpoint": click.prompt("  URL") if preset.needs_endpoint else "",
        f"{role}_key": click.prompt("  Key", "", hide_input=True, show_default=False) if preset.extra else "",
    }


def _tried(chosen: dict[str, str], settings: Settings, home: Home) -> dict[str, str]:
    trial = settings.model_copy(update=chosen)
    install_missing_extras(trial, say)
    if brain := make_brain(trial):
        brain.ask("Reply with the word: ready")
        say(f"{brain.name} answers.")
    if trial.embed_provider != "builtin":
        with closing(make_embedder(trial, home.cache_folder)) as embedder:
            embedder.embed(["ready"])
        say(f"{embedder.name} answers.")
    return chosen
