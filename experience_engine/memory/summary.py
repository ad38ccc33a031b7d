"""When a conversation has grown long enough to summarise, and summarising it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, Protocol, TypeVar, runtime_checkable

from experience_engine.memory.prompts import Text, fill

T = TypeVar("T", bound=Text)


class SummaryTemplate(StrEnum):
    CONVERSATION = "conversation"
    FACTS = "facts"
    PROFILES = "profiles"


_PROMPTS = {
    SummaryTemplate.CONVERSATION: (
        "Summarize this conversation briefly. Keep its decisions, results and open questions.\n\n{content}"
    ),
    SummaryTemplate.FACTS: "List the facts that this conversation establishes, one a line.\n\n{content}",
    SummaryTemplate.PROFILES: (
        "Describe the user's background, habits and preferences as this conversation shows them.\n\n{content}"
    ),
}


@runtime_checkable
class Summarizer(Protocol):
    async def summarize(self, prompt: str, /) -> str: ...


@dataclass(frozen=True)
class SummaryConfig:
    message_threshold: int = 20
    token_threshold: int = 4000
    templates: tuple[SummaryTemplate, ...] = (SummaryTemplate.CONVERSATION,)
    prompts: Mapping[str, str] = field(default_factory=dict)
    keep_recent: int = 4
    token_estimate_ratio: float = 4.0
    """Bytes of UTF-8 to a token."""

    def get_prompt(self, template: SummaryTemplate) -> str:
        return self.prompts.get(template, _PROMPTS[template])


@dataclass(frozen=True)
class TriggerResult:
    triggered: bool
    reason: str
    message_count: int
    estimated_tokens: int


@dataclass(frozen=True)
class SummaryResult(Generic[T]):
    summaries: dict[str, str]
    compressed_items: list[T]
    original_count: int


def check_trigger(items: Sequence[Text], config: SummaryConfig) -> TriggerResult:
    """Fires when the number of messages or of tokens is strictly above its threshold."""
    size = sum(len(item.content.encode(errors="replace")) for item in items)
    messages, tokens = len(items), math.ceil(size / config.token_estimate_ratio)
    reason = ""
    if messages > config.message_threshold:
        reason = f"Message count {messages} exceeds threshold {config.message_threshold}"
    elif tokens > config.token_threshold:
        reason = f"Estimated tokens {tokens} exceeds threshold {config.token_threshold}"
    return TriggerResult(bool(reason), reason, messages, tokens)


async def generate_summary(
    items: Sequence[T], config: SummaryConfig, summarizer: Summarizer
) -> SummaryResult[T]:
    """Keeps the last `keep_recent` items and summarises the rest, or all if there is no rest."""
    if not items:
        return SummaryResult({}, [], 0)
    cut = max(len(items) - config.keep_recent, 0)
    summaries = {
        str(template): await summarizer.summarize(fill(config.get_prompt(template), items[:cut] or items))
        for template in config.templates
    }
    return SummaryResult(summaries, list(items[cut:]), len(items))
