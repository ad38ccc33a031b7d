import asyncio

import pytest

from experience_engine.memory import (
    MEMORY_ADDED,
    MEMORY_CLEARED,
    MEMORY_SEARCHED,
    EventBus,
    LongTermMemory,
    MemoryEventEmitter,
    MemoryMetadata,
    SQLiteMemoryStore,
)
from tests.memory.helpers import fact


def recorded(emitter):
    heard = []

    async def record(**data):
        heard.append(data)

    for name in (MEMORY_ADDED, MEMORY_SEARCHED, MEMORY_CLEARED):
        emitter.bus.on(name, record)
    return heard


async def test_each_operation_but_get_is_announced():
    assert (MEMORY_ADDED, MEMORY_SEARCHED, MEMORY_CLEARED) == (
        "memory:added",
        "memory:searched",
        "memory:cleared",
    )
    emitter, item, anyone = MemoryEventEmitter(LongTermMemory()), fact("a"), MemoryMetadata()
    heard = recorded(emitter)
    await emitter.add(item)
    await emitter.get(item.id)
    await emitter.search(query="a")
    await emitter.clear(metadata=anyone)
    assert heard == [{"item": item}, {"results": [item], "query": "a"}, {"count": 1, "metadata": anyone}]


async def test_an_operation_that_fails_is_not_announced():
    emitter = MemoryEventEmitter(SQLiteMemoryStore(":memory:"))
    heard = recorded(emitter)
    with pytest.raises(RuntimeError):
        await emitter.add(fact("a"))
    assert heard == []


async def test_a_handlers_error_reaches_the_caller_until_it_is_taken_off():
    async def broken(item):
        raise ValueError("broken")

    bus, store = EventBus(), LongTermMemory()
    bus.on(MEMORY_ADDED, broken)
    with pytest.raises(ValueError, match="broken"):
        await MemoryEventEmitter(store, bus).add(fact("a"))
    bus.off(MEMORY_ADDED, broken)
    await MemoryEventEmitter(store, bus).add(fact("b"))
    assert len(store) == 2


async def test_a_slow_listener_keeps_the_newest_events_from_another_thread():
    bus = EventBus()
    with bus.listen(backlog=2) as feed:
        await asyncio.to_thread(lambda: [bus.publish("tick", name=n) for n in range(3)])
        assert [await feed.get(), await feed.get()] == [("tick", {"name": 1}), ("tick", {"name": 2})]
    await bus.emit("unheard")
    await asyncio.sleep(0)
    assert feed.empty()
