"""The wizard's questions about the embedder and the brain."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing

import click

from experience_engine.cli.terminal import say
from experience_engine.core.errors import ExperienceError
from experience_engine.home import Home
from experience_engine.providers import (
    BRAIN_PRESETS,
    EMBED_PRESETS,
    Preset,
    ProviderError,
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
    while True:
        chosen = _ask(
            "brain", "Language model", BRAIN_PRESETS, "ollama" if pulled else settings.brain_provider
        )
        chosen |= _ask("embed", "Embeddings", EMBED_PRESETS, settings.embed_provider)
        try:
            return _tried(chosen, settings, home)
        except ProviderError as error:
            say(str(error), "red")
        if not click.confirm("Choose again? (no keeps the present models)", default=True):
            return {}


def _local(pulled: list[str] | None, url: str) -> dict[str, str]:
    if pulled is None:
        raise ExperienceError(
            f"--local needs Ollama, and none answers at {url}. Start it with `ollama serve`."
        )
    usual = BRAIN_PRESETS["ollama"].model
    chatting = [name for name in pulled if "embed" not in name]
    if not chatting:
        raise ExperienceError(f"Ollama has no language model. Run `ollama pull {usual}`.")
    chosen = {"brain_provider": "ollama", "brain_model": usual if usual in pulled else chatting[0]}
    if embedding := [name for name in pulled if "embed" in name]:
        chosen |= {"embed_provider": "ollama", "embed_model": embedding[0]}
    return chosen


def _ask(role: str, title: str, presets: Mapping[str, Preset], default: str) -> dict[str, str]:
    name = click.prompt(title, default, type=click.Choice(list(presets), case_sensitive=False))
    preset = presets[name]
    if preset.needs_key:
        say(f"Redacted excerpts of your lessons will be sent to {preset.title}.")
    return {
        f"{role}_provider": name,
        f"{role}_model": click.prompt("  Model", preset.model or None) if preset.api else "",
        f"{role}_endpoint": click.prompt("  URL") if preset.needs_endpoint else "",
        f"{role}_key": click.prompt("  Key", "", hide_input=True, show_default=False) if preset.extra else "",
    }


def _tried(chosen: dict[str, str], settings: Settings, home: Home) -> dict[str, str]:
    trial = settings.model_copy(update=chosen)
    if brain := make_brain(trial):
        brain.ask("Reply with the word: ready")
        say(f"{brain.name} answers.")
    if trial.embed_provider != "builtin":
        with closing(make_embedder(trial, home.cache_folder)) as embedder:
            embedder.embed(["ready"])
        say(f"{embedder.name} answers.")
    return chosen
