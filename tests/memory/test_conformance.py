"""What every store promises, asked of every store and wrapper."""

import asyncio
import uuid

import pytest

from experience_engine.memory import (
    AIMemory,
    ChromaVectorMemoryStore,
    EncryptedMemoryStore,
    HumanMemory,
    LongTermMemory,
    MemoryCategory,
    MemoryError,
    MemoryEventEmitter,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    MemoryStore,
    PostgresMemoryStore,
    SearchManager,
    ShortTermMemory,
    SQLiteMemoryStore,
    SystemMemory,
    ToolMemory,
    VectorMemoryStore,
)
from tests.memory.helpers import KEY, Words, contents, day, fact, filled

STORES = [
    *["short", "long", "sqlite", "sqlite_in_memory", "postgres", "qdrant", "chroma"],
    *["encrypted-short", "encrypted-long", "encrypted-sqlite", "encrypted-postgres", "encrypted-qdrant"],
    *["events-long", "events-encrypted-sqlite"],
]
BY_MEANING = ["qdrant", "chroma"]
BY_KEYWORD = [kind for kind in STORES if kind not in BY_MEANING]
AWKWARD = ["100%", "a_b", "back\\slash", "'; DROP TABLE memory_items; --", '"{x}" $1 :a', "\r\n\t", "記憶 🧠"]


class Bookmark(MemoryItem):
    memory_type: str = "bookmark"
    page: int


@pytest.fixture(scope="module")
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=STORES)
def kind(request):
    return request.param


@pytest.fixture
def bare(kind, request, tmp_path):
    def chroma():
        pytest.importorskip("chromadb", reason="the `chroma` extra is not installed")
        return ChromaVectorMemoryStore(Words(), collection_name=uuid.uuid4().hex)

    return {
        "short": ShortTermMemory,
        "long": LongTermMemory,
        "sqlite": lambda: SQLiteMemoryStore(tmp_path / "memory.db"),
        "sqlite_in_memory": lambda: SQLiteMemoryStore(":memory:"),
        "postgres": lambda: PostgresMemoryStore(request.getfixturevalue("postgres_url")),
        "qdrant": lambda: VectorMemoryStore(Words()),
        "chroma": chroma,
    }[kind.split("-")[-1]]()


@pytest.fixture
async def store(kind, bare):
    if hasattr(bare, "init"):
        await bare.init()
        await bare.clear()  # The tests share one PostgreSQL database, which is quicker.
    store = EncryptedMemoryStore(bare, KEY) if "encrypted" in kind else bare
    yield MemoryEventEmitter(store) if "events" in kind else store
    if hasattr(bare, "close"):
        await bare.close()


async def found(store, **filters):
    return sorted(contents(await store.search(**filters)))


async def test_an_empty_store_answers_every_call(store):
    assert isinstance(store, MemoryStore)
    assert await store.get("nothing") is None
    assert await store.search() == await store.search(query="nothing") == []
    assert await store.clear() == 0


async def test_items_come_back_whole_and_in_their_class(store):
    owner = MemoryMetadata(user_id="u", session_id="s", task_id="t", agent_id="a", extra={"n": [1, None]})
    items = [
        SystemMemory(content="rules", metadata=owner),
        HumanMemory(content="hello", category=MemoryCategory.CONVERSATION, status=MemoryStatus.DRAFT),
        AIMemory(content="", tool_calls=[{"id": "c1", "arguments": {"path": "a"}}]),
        ToolMemory(content="no file", tool_call_id="c1", tool_name="read", is_error=True),
        Bookmark(content="chapter two", page=40),
        fact("plain", id="any text/as an id"),
    ]
    before = [item.model_copy(deep=True) for item in items]
    await filled(store, *items)
    assert [await store.get(item.id) for item in items] == before == items
    assert {item.id: item for item in await store.search()} == {item.id: item for item in before}


async def test_adding_an_id_again_replaces_the_item(store):
    first = fact("first", category=MemoryCategory.SEMANTIC, metadata=MemoryMetadata(user_id="u"))
    second = fact("second", id=first.id, created_at=first.created_at)
    second.transition(MemoryStatus.DISCARD)
    await filled(store, first, second)
    assert await store.search() == [second]
    assert await store.search(category=MemoryCategory.SEMANTIC) == []


async def test_each_id_filters_and_unset_ones_do_not(store):
    names = ["agent_id", "session_id", "task_id", "user_id"]
    await filled(store, *(fact(name, metadata=MemoryMetadata(**{name: "7"})) for name in names))
    for name in names:
        assert await found(store, metadata=MemoryMetadata(**{name: "7"})) == [name]
    assert await found(store, metadata=MemoryMetadata(user_id="7", task_id="7")) == []
    assert await found(store, metadata=MemoryMetadata(extra={"not": "a filter"})) == names


async def test_type_category_and_status_filter_together(store):
    semantic, discard = MemoryCategory.SEMANTIC, MemoryStatus.DISCARD
    await filled(
        store,
        fact("a x", category=semantic),
        fact("b x", category=semantic, status=discard),
        fact("c x", category=MemoryCategory.EPISODIC),
        HumanMemory(content="d x"),
    )
    for query in ("", "x"):
        assert await found(store, query=query) == ["a x", "b x", "c x", "d x"]
        assert await found(store, query=query, memory_type="human") == ["d x"]
        assert await found(store, query=query, category=semantic) == ["a x", "b x"]
        assert await found(store, query=query, category=semantic, status=discard) == ["b x"]
    assert contents(await SearchManager([store]).search("x", category=MemoryCategory.EPISODIC)) == ["c x"]


async def test_order_and_limit(store, kind):
    days = [5, 1, 12, 3, 9, 2, 11, 4, 10, 6, 8, 7]
    await filled(store, *(fact(str(number), created_at=day(number)) for number in days))
    expected = [str(number) for number in (days if "short" in kind else sorted(days, reverse=True))]
    assert contents(await store.search()) == expected[:10]
    for limit in (-1, 0, 2, 10**20):
        assert contents(await store.search(limit=limit)) == expected[: max(limit, 0)]
    assert await store.search(query="1", limit=0) == []
    assert len(await store.search(query="1", limit=2)) == 2
    assert len(await store.search(query="1", limit=10**20)) >= 4


async def test_filters_apply_before_the_limit(store):
    owner = MemoryMetadata(user_id="u")
    hay = [fact(f"hay {number}", created_at=day(number)) for number in (1, 2, 4, 5)]
    await filled(store, *hay[:2], fact("needle", created_at=day(3), metadata=owner), *hay[2:])
    assert await found(store, metadata=owner, limit=1) == ["needle"]
    assert await found(store, query="needle", limit=1) == ["needle"]


async def test_clear_removes_what_matches_and_counts_it(store):
    ann = MemoryMetadata(user_id="ann")
    first = fact("a", metadata=ann)
    await filled(store, first, fact("b", metadata=ann), fact("c"))
    assert await store.clear(metadata=ann) == 2
    assert await store.clear(metadata=ann) == 0
    assert await store.get(first.id) is None
    assert await found(store) == ["c"]
    reborn = fact("a", id=first.id, created_at=day(1))
    await store.add(reborn)
    assert await store.get(first.id) == reborn
    assert await store.clear() == 2
    assert await found(store) == []


async def test_text_stays_text(store):
    items = [fact(text, id=text, metadata=MemoryMetadata(user_id=text)) for text in AWKWARD]
    await filled(store, *items)
    for item in items:
        assert await store.get(item.id) == item
        assert await store.search(metadata=item.metadata) == [item]


@pytest.mark.parametrize("text", ["a\0b", "a\ud800b"], ids=["nul", "surrogate"])
async def test_text_that_a_database_cannot_hold_is_kept_or_refused(store, text):
    item = fact("").model_copy(update={"content": text})
    try:
        await store.add(item)
    except MemoryError:
        assert await store.search() == []
    else:
        assert await store.search() == [item]


async def test_concurrent_adds_are_all_kept(store):
    await asyncio.gather(*(store.add(fact(f"item {number}")) for number in range(12)))
    assert len(await store.search(limit=100)) == 12


@pytest.mark.parametrize("kind", BY_KEYWORD)
async def test_a_query_is_a_literal_substring_in_any_case(store):
    await filled(store, *map(fact, ["Use PNPM here", "ÜBER alles", "axb 1000", *AWKWARD]))
    assert await found(store, query="e pnp") == ["Use PNPM here"]
    assert await found(store, query="über") == ["ÜBER alles"]
    for text in AWKWARD:
        assert await found(store, query=text) == [text]


@pytest.mark.parametrize("kind", BY_MEANING)
async def test_a_query_ranks_by_cosine_with_no_floor(store):
    await filled(store, fact("green tea"), fact("black coffee"), fact("tea tea tea tea tea tea"))
    assert contents(await store.search(query="tea")) == [
        "tea tea tea tea tea tea",
        "green tea",
        "black coffee",
    ]


@pytest.mark.parametrize("kind", BY_MEANING)
async def test_another_models_vectors_are_refused(store, monkeypatch):
    await store.add(fact("kept"))
    monkeypatch.setattr(Words, "dimension", 8)
    with pytest.raises(MemoryError, match="same embedding model"):
        await store.add(fact("refused"))
    with pytest.raises(MemoryError, match="same embedding model"):
        await store.search(query="kept")
    assert await found(store) == ["kept"]
