import pytest

from experience_engine.memory import (
    AIMemory,
    HumanMemory,
    MemoryError,
    MemoryMetadata,
    ShortTermMemory,
    SystemMemory,
    ToolMemory,
)
from tests.memory.helpers import contents, fact, filled


def conversation(script):
    """s: system, h: human, a: answer, cN: a call with the id N, rN: its result."""
    make = {
        "s": lambda word: SystemMemory(content=word),
        "h": lambda word: HumanMemory(content=word),
        "a": lambda word: AIMemory(content=word),
        "c": lambda word: AIMemory(content=word, tool_calls=[{"id": word[1:]}]),
        "r": lambda word: ToolMemory(content=word, tool_call_id=word[1:]),
    }
    return [make[word[0]](word) for word in script.split()]


@pytest.mark.parametrize(
    ("scope", "seen"),
    [("user", ["same", "session_id", "task_id"]), ("session", ["same", "task_id"]), ("task", ["same"])],
)
async def test_the_scope_says_which_ids_count(scope, seen):
    ids = {"user_id": "1", "session_id": "1", "task_id": "1", "agent_id": "1"}
    others = [fact(name, metadata=MemoryMetadata(**ids | {name: "2"})) for name in ids]
    store = await filled(ShortTermMemory(scope=scope), fact("same", metadata=MemoryMetadata(**ids)), *others)
    assert contents(await store.search(metadata=MemoryMetadata(**ids))) == seen
    assert await store.clear(metadata=MemoryMetadata(**ids)) == len(seen)
    assert len(store) == 5 - len(seen)


def test_an_unknown_scope_names_the_known_ones():
    with pytest.raises(MemoryError, match="user, session, task"):
        ShortTermMemory(scope="world")


@pytest.mark.parametrize(
    ("rounds", "script", "window"),
    [
        (0, "s h1 a1 h2 a2", "s h1 a1 h2 a2"),
        (1, "s h1 a1 h2 a2", "s h2 a2"),
        (2, "h1 a1 s h2 a2 h3", "s h2 a2 h3"),
        (5, "a0 h1 a1", "a0 h1 a1"),
        (0, "h c1", "h"),
        (0, "h c1 r1", "h c1 r1"),
        (0, "h c1 r1 c2", "h c1 r1"),
        (0, "h c1 r9", "h"),
        (0, "h c1 a", "h c1 a"),
        (1, "h1 c1 h2 r1", "h2"),
    ],
)
async def test_a_search_sees_the_last_rounds_without_loose_ends(rounds, script, window):
    store = await filled(ShortTermMemory(max_rounds=rounds), *conversation(script))
    assert contents(await store.search()) == window.split()
    assert len(store) == len(script.split())
