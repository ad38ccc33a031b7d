"""The names and defaults that code written for exo-memory relies on, and what importing them costs."""

import inspect
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from experience_engine import memory

NAMES = {
    "base": "MemoryCategory MemoryStatus MemoryError MemoryMetadata MemoryItem SystemMemory HumanMemory "
    "AIMemory ToolMemory AgentMemory MemoryStore",
    "short_term": "ShortTermMemory",
    "long_term": "LongTermMemory ExtractionType TaskStatus Extractor OrchestratorConfig ExtractionTask "
    "MemoryOrchestrator",
    "backends.sqlite": "SQLiteMemoryStore",
    "backends.postgres": "PostgresMemoryStore",
    "backends.vector": "VectorMemoryStore Embeddings OpenAIEmbeddings VertexEmbeddings "
    "ChromaVectorMemoryStore",
    "encrypted": "EncryptedMemoryStore derive_key",
    "dedup": "MemUpdateChecker MergeResult UpdateDecision",
    "migrations": "Migration MigrationRegistry MigrationError run_migrations",
    "search": "SearchManager",
    "events": "MemoryEventEmitter MEMORY_ADDED MEMORY_SEARCHED MEMORY_CLEARED",
    "summary": "SummaryTemplate SummaryConfig TriggerResult SummaryResult Summarizer check_trigger "
    "generate_summary",
    "evolution": "MemoryEvolutionStrategy MemoryEvolutionPipeline",
    "evolution.ace": "ACEStrategy Counters",
    "evolution.reasoning_bank": "ReasoningBankStrategy ReasoningEntry",
    "evolution.reme": "ReMeStrategy",
}
DEFAULTS = {
    "ShortTermMemory": {"scope": "task", "max_rounds": 0},
    "LongTermMemory": {"namespace": "default", "update_checker": None},
    "SQLiteMemoryStore": {"db_path": None},
    "PostgresMemoryStore": {"dsn": "postgresql://localhost/exo"},
    "OpenAIEmbeddings": {
        "model": "text-embedding-3-small",
        "dimension": 1536,
        "api_key": None,
        "base_url": None,
    },
    "MemUpdateChecker": {"checker": None, "top_k": 5},
    "Migration": {"down": None},
    "MemoryEventEmitter": {"bus": None},
    "MemoryOrchestrator": {"config": None},
    "OrchestratorConfig": {"extraction_types": ("user_profile", "agent_experience", "facts"), "min_items": 3},
    "SummaryConfig": {
        "message_threshold": 20,
        "token_threshold": 4000,
        "templates": ("conversation",),
        "keep_recent": 4,
        "token_estimate_ratio": 4.0,
    },
    "ACEStrategy": {"counter_path": None, "harmful_threshold": 0.5},
    "ReasoningBankStrategy": {"embeddings": None, "similarity_threshold": 0.85},
    "ReMeStrategy": {"similarity_threshold": 0.85},
}
ENUMS = {
    "MemoryCategory": "user_profile semantic episodic variable summary conversation",
    "MemoryStatus": "draft accepted discard",
    "UpdateDecision": "add skip merge delete",
    "ExtractionType": "user_profile agent_experience facts",
    "TaskStatus": "pending running completed failed",
    "SummaryTemplate": "conversation facts profiles",
}
WATCHED_IMPORT = """
import json, sys, threading
acts = []
ACTS = ("subprocess.Popen", "os.fork", "os.exec", "os.posix_spawn", "os.system", "socket.connect")
def watch(event, arguments):
    if event in ACTS or (event == "open" and str(arguments[0]).endswith(".onnx")):
        acts.append(event)
sys.addaudithook(watch)
import experience_engine.memory
from experience_engine.memory import HumanMemory, LongTermMemory, SearchManager, ACEStrategy
heavy = [name for name in ("sqlalchemy", "qdrant_client", "numpy", "cryptography") if name in sys.modules]
from experience_engine.memory import *
ours = {name.split(".")[1] for name in sys.modules if name.startswith("experience_engine.")}
print(json.dumps([acts, heavy, sorted(ours), threading.active_count()]))
"""


@pytest.mark.parametrize("module", NAMES)
def test_each_name_is_in_its_submodule_and_at_the_top(module):
    for name in NAMES[module].split():
        assert getattr(import_module(f"experience_engine.memory.{module}"), name) is getattr(memory, name)


def test_an_unknown_name_is_an_error():
    assert set(memory.__all__) <= set(dir(memory))
    assert not hasattr(memory, "LongTermMemroy")


@pytest.mark.parametrize("name", DEFAULTS)
def test_defaults(name):
    parameters = inspect.signature(getattr(memory, name)).parameters
    assert {each: parameters[each].default for each in DEFAULTS[name]} == DEFAULTS[name]


@pytest.mark.parametrize("name", ENUMS)
def test_enumerations(name):
    assert dict(getattr(memory, name).__members__) == {value.upper(): value for value in ENUMS[name].split()}


def test_importing_starts_no_daemon_and_loads_no_model(env, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WATCHED_IMPORT], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    acts, heavy, parts_of_the_product, threads = json.loads(done.stdout)
    assert (acts, heavy, threads) == ([], [], 1)
    assert parts_of_the_product == ["core", "environment", "memory"]
    assert [*Path(env["HOME"]).rglob("*"), *tmp_path.iterdir()] == []
