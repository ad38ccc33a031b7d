"""The wizard's questions about the embedder and the brain."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing

import click

from experience_engine.cli.terminal import say
from experience_engine.core.errors import ExperienceError
from experience_engine.home import Home
from experience_engine.install.extras import install_missing_extras
from experience_engine.providers import (
    BRAIN_PRESETS,
    EMBED_PRESETS,
    Preset,
    make_brain,
    make_embedder,
    ollama_models,
)
from experience_engine.settings import Settings


def choose_models(settings: Settings, home: Home, *, ask: bool, local: bool) -> dict[str, str]:
    """The settings to change, each choice having been tried."""
    if not (ask or local):
        return {}
    pulled = ollama_models(settings.ollama_url)
    if local:
        return _tried(_local(pulled, settings.ollama_url), settings, home)
    if pulled is not None:
        say("Ollama is running here, and can serve as the language model.")
    if not click.confirm("No language model or key is needed. Choose models anyway?", default=False):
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
    if preset.needs_key or preset.needs_endpoint:
        say(f"Redacted excerpts of your sessions and lessons will be sent to {preset.title}.")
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
