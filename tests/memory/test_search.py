import asyncio

from experience_engine.memory import LongTermMemory, SearchManager
from tests.memory.helpers import contents, day, fact, filled


async def test_results_are_united_newest_first_and_an_ids_first_copy_wins():
    first = await filled(LongTermMemory(), fact("x a", id="1", created_at=day(2)), fact("unrelated"))
    second = await filled(
        LongTermMemory(),
        fact("x copy", id="1", created_at=day(9)),
        fact("x b", created_at=day(3)),
        fact("x c", created_at=day(1)),
    )
    manager = SearchManager([first, second])
    assert manager.stores == [first, second]
    assert contents(await manager.search("x")) == ["x b", "x a", "x c"]
    assert contents(await manager.search("x", limit=2)) == ["x b", "x a"]
    by_text = SearchManager([first, second], rank=lambda item: item.content)
    assert contents(await by_text.search("x")) == ["x c", "x b", "x a"]
    assert await SearchManager([]).search("x") == []


async def test_a_failing_store_is_left_out_and_logged_without_the_query(caplog):
    class Broken:
        async def search(self, *, query, **_):
            raise OSError(query)

    working = await filled(LongTermMemory(), fact("private"))
    assert contents(await SearchManager([Broken(), working]).search("private")) == ["private"]
    assert "Broken" in caplog.text
    assert "private" not in caplog.text


async def test_stores_are_asked_at_once():
    both = asyncio.Barrier(2)

    class Waiting:
        async def search(self, **_):
            await both.wait()
            return [fact("met")]

    assert len(await asyncio.wait_for(SearchManager([Waiting(), Waiting()]).search(""), 30)) == 2
