"""Strategies that turn a list of memory items into a better one."""

from experience_engine.memory.evolution.ace import ACEStrategy
from experience_engine.memory.evolution.base import MemoryEvolutionPipeline, MemoryEvolutionStrategy
from experience_engine.memory.evolution.reasoning_bank import ReasoningBankStrategy, ReasoningEntry
from experience_engine.memory.evolution.reme import ReMeStrategy

__all__ = [
    "ACEStrategy",
    "MemoryEvolutionPipeline",
    "MemoryEvolutionStrategy",
    "ReMeStrategy",
    "ReasoningBankStrategy",
    "ReasoningEntry",
]
