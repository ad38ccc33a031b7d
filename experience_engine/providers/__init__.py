"""Embedding and language models, and the vector index. Clients and numpy are imported on first use."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from experience_engine.providers.base import Brain, Embedder, ProviderError
from experience_engine.providers.builtin import BuiltinEmbedder
from experience_engine.providers.command import CommandBrain
from experience_engine.providers.ollama_api import ollama_models
from experience_engine.providers.presets import BRAIN_PRESETS, EMBED_PRESETS, Preset
from experience_engine.providers.remote import RemoteBrain, RemoteEmbedder
from experience_engine.providers.service import Service

if TYPE_CHECKING:
    from experience_engine.settings import Settings

__all__ = [
    "BRAIN_PRESETS",
    "EMBED_PRESETS",
    "Brain",
    "Embedder",
    "Preset",
    "ProviderError",
    "make_brain",
    "make_embedder",
    "ollama_models",
]


def make_embedder(settings: Settings, cache_folder: Path) -> Embedder:
    """Does no I/O and never fails: a missing key, model or extra is reported by `embed`."""
    if settings.embed_provider == "builtin":
        return BuiltinEmbedder(Path(os.environ.get("FASTEMBED_CACHE_PATH") or cache_folder / "models"))
    return RemoteEmbedder(Service.chosen("embed", EMBED_PRESETS, settings))


def make_brain(settings: Settings) -> Brain | None:
    """Does no I/O and never fails: a missing key, model or extra is reported by `ask`."""
    if settings.brain_provider == "none":
        return None
    if settings.brain_provider == "command":
        return CommandBrain(settings.brain_command, settings.brain_timeout)
    return RemoteBrain(Service.chosen("brain", BRAIN_PRESETS, settings))
