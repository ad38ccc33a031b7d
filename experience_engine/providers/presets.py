"""The providers that a user can choose, by their names in the settings."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Preset:
    title: str
    model: str = ""
    """The default; empty if the user must name one."""
    url: str = ""
    needs_key: bool = False
    needs_endpoint: bool = False
    api: Literal["", "ollama", "openai", "anthropic"] = ""
    """The client library that speaks to it."""
    takes_schema: bool = True
    """Otherwise it can only be asked for JSON of some shape."""
    token_limit_field: str = "max_tokens"
    most_tokens: int = 0
    """In a reply, if the provider allows fewer than its API does."""
    no_thinking: dict[str, object] = field(default_factory=dict)
    """What keeps the default model from thinking first. Other models may reject it."""

    @property
    def extra(self) -> str:
        """The optional extra of this package that it needs, if any."""
        return "" if self.api == "ollama" else self.api


def _hosted(title: str, url: str) -> Preset:
    return Preset(title, url=url, needs_key=True, api="openai")


_OLLAMA = Preset("Ollama", api="ollama")
_OPENAI = _hosted("OpenAI", "https://api.openai.com/v1")
_GEMINI = _hosted("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai")
_VOYAGE = _hosted("VoyageAI", "https://api.voyageai.com/v1")
_SILICONFLOW = _hosted("SiliconFlow", "https://api.siliconflow.com/v1")
_DEEPSEEK = _hosted("DeepSeek", "https://api.deepseek.com")
_CLAUDE = _hosted("Claude", "https://api.anthropic.com")
_CUSTOM = Preset("OpenAI-compatible server", needs_endpoint=True, api="openai")

EMBED_PRESETS = {
    "builtin": Preset("Built in", model="Xenova/all-MiniLM-L6-v2"),
    "ollama": replace(_OLLAMA, model="nomic-embed-text"),
    "openai": replace(_OPENAI, model="text-embedding-3-small"),
    "gemini": replace(_GEMINI, model="gemini-embedding-001"),
    "voyageai": replace(_VOYAGE, model="voyage-code-3"),
    "siliconflow": replace(_SILICONFLOW, model="Qwen/Qwen3-Embedding-0.6B"),
    "custom": _CUSTOM,
}

BRAIN_PRESETS = {
    "none": Preset("None"),
    "ollama": replace(_OLLAMA, model="qwen2.5:3b"),
    "openai": replace(
        _OPENAI,
        model="gpt-6-luna",
        token_limit_field="max_completion_tokens",
        no_thinking={"reasoning_effort": "none"},
    ),
    "gemini": replace(_GEMINI, model="gemini-flash-lite-latest"),
    "claude": replace(_CLAUDE, model="claude-haiku-4-5-20251001", api="anthropic"),
    "deepseek": replace(
        _DEEPSEEK,
        model="deepseek-flash",
        takes_schema=False,
        most_tokens=8192,
        no_thinking={"thinking": {"type": "disabled"}},
    ),
    "siliconflow": replace(
        _SILICONFLOW, model="Qwen/Qwen2.5-7B-Instruct", takes_schema=False, most_tokens=4096
    ),
    "custom": _CUSTOM,
    "command": Preset("Your own command"),
}
