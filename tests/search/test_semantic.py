import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from experience_engine.environment.home import find_home
from experience_engine.providers import ProviderError, make_embedder
from experience_engine.search.semantic import SemanticIndex
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.fake_provider import FakeProvider, Raw, Status, word_vector

TEXTS = {"pnpm": "use pnpm to add packages", "db": "never share a database context", "é/1": "quote paths"}
DONE = Raw('{"result": true}')
WRITTEN = Raw('{"result": {"status": "completed"}}')
NO_COLLECTIONS = Raw('{"result": {"collections": []}}')

pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")


@pytest.fixture
def fake():
    with FakeProvider() as server:
        yield server


@pytest.fixture
def store(env):
    store = Store(open_database(find_home(), Settings()))
    yield store
    store.close()


@pytest.fixture
def open_index(fake, store):
    def open_index(user="default", **changes):
        chosen = Settings(embed_provider="ollama", ollama_url=fake.url, **changes)
        return SemanticIndex(make_embedder(chosen, Path("unused")), store.blob_store("vector"), chosen, user)

    return open_index


def held(index, collection="lessons"):
    return {id for id, _ in index.nearest(collection, "anything", 1000)}


def test_the_nearest_ids_come_first_with_their_cosines_and_queries_are_not_stored(open_index, store):
    index = open_index()
    index.update("lessons", TEXTS)
    index.update("skills", {"other": "add packages"})
    found = index.nearest("lessons", "add some packages", 2)
    assert len(store.blob_store("vector").ids()) == 4
    query, text = index.vectors(["add some packages", TEXTS["pnpm"]])
    assert found[0] == ("pnpm", pytest.approx(query @ text))
    assert len(found) == 2
    assert index.nearest("unknown", "packages", 2) == index.nearest("lessons", "packages", 0) == []


def test_a_text_is_embedded_once_across_restarts_and_again_for_another_embedder(open_index, fake, store):
    first = open_index().vectors(["a", "b", "a"])
    store.save()
    assert np.array_equal(open_index().vectors(["a", "b", "a"]), first)
    assert fake.embedded == ["a", "b"]
    fake.vector = lambda text: word_vector(text, 8)
    assert open_index(embed_model="other").vectors(["a"]).shape == (1, 8)


def test_a_collection_holds_exactly_what_it_was_last_given(open_index, fake):
    index = open_index()
    words = st.sampled_from(["red", "green", "blue"])

    @settings(max_examples=15, suppress_health_check=[HealthCheck.too_slow])
    @given(st.dictionaries(st.sampled_from("abcde"), words))
    def check(texts):
        index.update("lessons", texts)
        found = {id: score > 0.99 for id, score in index.nearest("lessons", "red", 9)}
        assert found == {id: text == "red" for id, text in texts.items()}

    check()
    assert fake.embedded.count("green") == 1


def test_keep_only_drops_other_texts_and_other_embedders_vectors(open_index, store, fake):
    open_index(embed_model="old").vectors(list(TEXTS.values()))
    index = open_index()
    index.update("lessons", TEXTS)
    store.save()
    index.keep_only(iter([TEXTS["db"]]))
    store.save()
    assert len(store.blob_store("vector").ids()) == 1
    assert held(index) == {"db"}
    fake.requests.clear()
    index.vectors([TEXTS["db"]])
    assert not fake.requests


def test_qdrant_is_not_imported_until_there_is_something_to_search(fake):
    program = f"""
import sys
from experience_engine.providers import make_embedder
from experience_engine.search.semantic import SemanticIndex
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from experience_engine.environment.home import find_home
chosen = Settings(embed_provider="ollama", ollama_url={fake.url!r})
blob_store = Store(open_database(find_home(), chosen)).blob_store("vector")
index = SemanticIndex(make_embedder(chosen, None), blob_store, chosen, "default")
index.vectors(["a"]), index.keep_only([]), index.update("c", {{}}), index.nearest("c", "a", 1), index.close()
print("qdrant_client" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"


def test_a_failure_is_shown_as_trouble_and_the_work_before_it_is_kept(open_index, fake):
    index = open_index()
    index.update("lessons", {"gone": "stale"})
    texts = {str(number): f"text {number}" for number in range(300)}
    fake.script(None, Status(429))
    with pytest.raises(ProviderError) as caught:
        index.update("lessons", texts)
    assert index.trouble == str(caught.value)
    assert "gone" not in held(index)
    index.update("lessons", texts)
    assert (index.trouble, held(index), fake.embedded.count("text 0")) == ("", set(texts), 1)


def test_another_model_under_the_same_name_is_a_clear_error(open_index, fake):
    index = open_index()
    index.update("lessons", TEXTS)
    fake.vector = lambda text: word_vector(text, 8)
    for use in (lambda: held(index), lambda: index.update("lessons", TEXTS | {"new": "text"})):
        with pytest.raises(ProviderError, match=r"another size.*embed_model"):
            use()


def test_a_slow_update_holds_up_no_query_and_stores_nothing_that_was_purged_meanwhile(
    open_index, fake, store
):
    index = open_index()
    index.update("lessons", TEXTS)
    started, finish = threading.Event(), threading.Event()

    def vector(text):
        if text == "slow":
            started.set()
            finish.wait(60)
        return word_vector(text)

    fake.vector = vector
    with ThreadPoolExecutor() as pool:
        update = pool.submit(index.update, "lessons", TEXTS | {"new": "slow"})
        started.wait(60)
        assert held(index) == set(TEXTS)
        index.keep_only(TEXTS.values())
        finish.set()
        update.result()
    assert len(store.blob_store("vector").ids()) == len(TEXTS)


def test_threads_can_update_and_search_at_once(open_index):
    index = open_index()

    def work(number):
        index.update("lessons", TEXTS | {"changing": f"text {number}"})
        return held(index)

    with ThreadPoolExecutor(4) as pool:
        assert all(ids >= set(TEXTS) for ids in pool.map(work, range(12)))
    assert len(index.nearest("lessons", "text", 99)) == 4


def test_a_server_gets_no_text_and_each_user_has_collections_of_their_own(open_index):
    paths = set()
    for user in ("ana", "ben"):
        with FakeProvider() as server:
            server.script(NO_COLLECTIONS, DONE, DONE, WRITTEN)
            index = open_index(user, qdrant_url=server.url, qdrant_key="key")
            index.update("lessons", TEXTS)
            index.update("lessons", TEXTS)
            _, _, created, written = server.requests
            assert written.headers["api-key"] == "key"
            assert len(written.body["batch"]["vectors"]) == 3
            assert "pnpm" not in repr(server.requests)
            paths.add(created.path.partition("?")[0])
            names = [{"name": "theirs"}, {"name": created.path.partition("?")[0].split("/")[-1]}]
            server.script(Raw(json.dumps({"result": {"collections": names}})), DONE)
            index.close()
            assert [request.path for request in server.requests[5:]] == [created.path]
    assert len(paths) == 2


@pytest.mark.parametrize("reply", [Status(403, "bad key hunter2"), Raw("<html>")])
def test_a_failing_server_is_an_error_without_the_key_and_is_loaded_afresh(open_index, reply):
    with FakeProvider() as server:
        index = open_index(qdrant_url=server.url, qdrant_key="hunter2")
        server.script(NO_COLLECTIONS, DONE, DONE, WRITTEN, reply, DONE, DONE, WRITTEN)
        index.update("lessons", TEXTS)
        with pytest.raises(ProviderError, match="qdrant_url"):
            held(index)
        assert "Qdrant" in index.trouble
        assert "hunter2" not in index.trouble
        index.update("lessons", TEXTS)
        assert (index.trouble, len(server.requests[-1].body["batch"]["ids"])) == ("", 3)


def test_removed_points_do_not_pile_up_in_memory(open_index):
    index = open_index()
    for turn in range(12):
        index.update("lessons", {**TEXTS, **{f"{turn}-{n}": f"passing note {n}" for n in range(40)}})
    (held,) = index._qdrant._client._client.collections.values()
    assert len(held.ids) < 200, "of the 483 that it has been given"
    assert index.nearest("lessons", "use pnpm to add packages", 1)[0][0] == "pnpm"
    assert len(index.nearest("lessons", "note", 1000)) == len(TEXTS) + 40
