"""A typed memory library: items, stores, wrappers and strategies.

Names are imported on first use, because the daemon imports single modules of this package as it starts.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from experience_engine.memory.backends.chroma import ChromaVectorMemoryStore
    from experience_engine.memory.backends.postgres import PostgresMemoryStore
    from experience_engine.memory.backends.sqlite import SQLiteMemoryStore
    from experience_engine.memory.backends.vector import VectorMemoryStore
    from experience_engine.memory.base import (
        AgentMemory,
        AIMemory,
        HumanMemory,
        MemoryCategory,
        MemoryError,
        MemoryItem,
        MemoryMetadata,
        MemoryStatus,
        MemoryStore,
        SystemMemory,
        ToolMemory,
    )
    from experience_engine.memory.counters import Counters
    from experience_engine.memory.dedup import MemUpdateChecker, MergeResult, UpdateDecision
    from experience_engine.memory.embeddings import Embeddings, OpenAIEmbeddings, VertexEmbeddings
    from experience_engine.memory.encrypted import EncryptedMemoryStore, derive_key
    from experience_engine.memory.errors import DecryptionError, MigrationError
    from experience_engine.memory.events import (
        MEMORY_ADDED,
        MEMORY_CLEARED,
        MEMORY_SEARCHED,
        EventBus,
        MemoryEventEmitter,
    )
    from experience_engine.memory.evolution import (
        ACEStrategy,
        MemoryEvolutionPipeline,
        MemoryEvolutionStrategy,
        ReasoningBankStrategy,
        ReasoningEntry,
        ReMeStrategy,
    )
    from experience_engine.memory.long_term import (
        ExtractionTask,
        ExtractionType,
        Extractor,
        LongTermMemory,
        MemoryOrchestrator,
        OrchestratorConfig,
        TaskStatus,
    )
    from experience_engine.memory.migrations import Migration, MigrationRegistry, run_migrations
    from experience_engine.memory.search import SearchManager
    from experience_engine.memory.short_term import ShortTermMemory
    from experience_engine.memory.summary import (
        Summarizer,
        SummaryConfig,
        SummaryResult,
        SummaryTemplate,
        TriggerResult,
        check_trigger,
        generate_summary,
    )

__all__ = [
    "MEMORY_ADDED",
    "MEMORY_CLEARED",
    "MEMORY_SEARCHED",
    "ACEStrategy",
    "AIMemory",
    "AgentMemory",
    "ChromaVectorMemoryStore",
    "Counters",
    "DecryptionError",
    "Embeddings",
    "EncryptedMemoryStore",
    "EventBus",
    "ExtractionTask",
    "ExtractionType",
    "Extractor",
    "HumanMemory",
    "LongTermMemory",
    "MemUpdateChecker",
    "MemoryCategory",
    "MemoryError",
    "MemoryEventEmitter",
    "MemoryEvolutionPipeline",
    "MemoryEvolutionStrategy",
    "MemoryItem",
    "MemoryMetadata",
    "MemoryOrchestrator",
    "MemoryStatus",
    "MemoryStore",
    "MergeResult",
    "Migration",
    "MigrationError",
    "MigrationRegistry",
    "OpenAIEmbeddings",
    "OrchestratorConfig",
    "PostgresMemoryStore",
    "ReMeStrategy",
    "ReasoningBankStrategy",
    "ReasoningEntry",
    "SQLiteMemoryStore",
    "SearchManager",
    "ShortTermMemory",
    "Summarizer",
    "SummaryConfig",
    "SummaryResult",
    "SummaryTemplate",
    "SystemMemory",
    "TaskStatus",
    "ToolMemory",
    "TriggerResult",
    "UpdateDecision",
    "VectorMemoryStore",
    "VertexEmbeddings",
    "check_trigger",
    "derive_key",
    "generate_summary",
    "run_migrations",
]

# Searched in this order, which puts the slowest imports last.
_MODULES = (
    "base",
    "errors",
    "counters",
    "dedup",
    "search",
    "summary",
    "embeddings",
    "events",
    "short_term",
    "long_term",
    "evolution",
    "backends.chroma",
    "encrypted",
    "migrations",
    "backends.sqlite",
    "backends.postgres",
    "backends.vector",
)

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        for module in _MODULES if name in __all__ else ():
            if name in (found := vars(import_module(f"{__name__}.{module}"))):
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
