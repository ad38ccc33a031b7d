"""Strategies and pipelines, over memory items."""

from __future__ import annotations

from experience_engine.memory.base import MemoryItem
from experience_engine.memory.strategy import Pipeline, Strategy


class MemoryEvolutionStrategy(Strategy[list[MemoryItem]]):
    """The base of strategies that improve a list of items.

    Set `name` and write `evolve`. `a >> b` feeds b with a's output; `a | b` unites theirs by id.
    """

    def __rshift__(self, other: Strategy[list[MemoryItem]]) -> MemoryEvolutionPipeline:
        return MemoryEvolutionPipeline(super().__rshift__(other).strategies, "sequential")

    def __or__(self, other: Strategy[list[MemoryItem]]) -> MemoryEvolutionPipeline:
        return MemoryEvolutionPipeline(super().__or__(other).strategies, "parallel")


class MemoryEvolutionPipeline(MemoryEvolutionStrategy, Pipeline[list[MemoryItem]]):
    """Strategies joined by `>>` or `|`. It is a strategy itself."""
