import asyncio

import pytest

from experience_engine.memory import (
    AIMemory,
    ExtractionType,
    HumanMemory,
    LongTermMemory,
    MemoryMetadata,
    MemoryOrchestrator,
    OrchestratorConfig,
    TaskStatus,
)
from experience_engine.memory.tasks import Task, TaskQueue
from tests.memory.helpers import Scripted

TALK = [HumanMemory(content="I use {vim}"), AIMemory(content="Noted")]
LINES = "[HUMAN]: I use {vim}\n[AI]: Noted"


async def test_each_type_is_extracted_in_order_and_a_failure_fails_only_its_task():
    store, model = LongTermMemory(), Scripted("profile", OSError("down"), "facts")
    orchestrator = MemoryOrchestrator(store)
    tasks = orchestrator.submit(TALK)
    assert orchestrator.list_tasks(status=TaskStatus.PENDING) == tasks
    assert await orchestrator.process_all(model) == tasks
    assert [(task.status, task.result, task.error) for task in tasks] == [
        ("completed", "profile", None),
        ("failed", None, "down"),
        ("completed", "facts", None),
    ]
    assert all(task.completed_at for task in tasks)
    assert all(LINES in prompt for prompt in model.prompts)
    stored = {item.memory_type: item.content for item in await store.search()}
    assert stored == {"user_profile": "profile", "facts": "facts"}
    assert await orchestrator.process_all(model) == []


@pytest.mark.parametrize(
    ("prompt", "filled"),
    [("A {content}", "A "), ('{"a": 1} {content}', '{"a": 1} '), ("{{a}} {content}", "{a} ")],
)
async def test_a_prompt_of_ones_own_may_hold_braces(prompt, filled):
    config = OrchestratorConfig(
        extraction_types=(ExtractionType.FACTS,), prompts={ExtractionType.FACTS: prompt}
    )
    orchestrator, model = MemoryOrchestrator(LongTermMemory(), config=config), Scripted("ok")
    orchestrator.submit(TALK)
    await orchestrator.process_all(model)
    assert model.prompts == [filled + LINES]


@pytest.mark.parametrize(("given", "owner"), [(None, "ann"), (MemoryMetadata(user_id="bob"), "bob")])
async def test_the_result_belongs_to_the_submitter_unless_process_says_otherwise(given, owner):
    orchestrator = MemoryOrchestrator(LongTermMemory())
    [task] = orchestrator.submit(TALK, extraction_type="facts", metadata=MemoryMetadata(user_id="ann"))
    await orchestrator.process(task.task_id, Scripted("ok"), metadata=given)
    assert [item.metadata.user_id for item in await orchestrator.store.search()] == [owner]


async def test_an_unknown_task():
    orchestrator = MemoryOrchestrator(LongTermMemory())
    assert orchestrator.get_task("nothing") is None
    with pytest.raises(KeyError):
        await orchestrator.process("nothing", Scripted())


async def test_an_interrupted_task_waits_again():
    orchestrator = MemoryOrchestrator(LongTermMemory())
    tasks = orchestrator.submit(TALK)
    with pytest.raises(asyncio.CancelledError):
        await orchestrator.process_all(Scripted(asyncio.CancelledError()))
    assert orchestrator.list_tasks(status=TaskStatus.PENDING) == tasks


async def test_two_workers_do_each_task_once():
    class Slow:
        async def extract(self, prompt):
            await asyncio.sleep(0)
            return prompt

    orchestrator = MemoryOrchestrator(LongTermMemory())
    orchestrator.submit(TALK)
    first, second = await asyncio.gather(orchestrator.process_all(Slow()), orchestrator.process_all(Slow()))
    assert len(first + second) == 3


def test_a_queue_keeps_the_first_task_of_an_id_until_it_is_removed():
    queue, first = TaskQueue(), Task(task_id="1")
    assert queue.add_task(first) is queue.add_task(Task(task_id="1")) is first
    queue.remove_task("1")
    assert queue.list_tasks() == []
