"""The makers' own clients, against servers on loopback."""

import base64
import json
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from experience_engine.memory import (
    ChromaVectorMemoryStore,
    MemoryError,
    MemoryMetadata,
    OpenAIEmbeddings,
    ToolMemory,
    VectorMemoryStore,
    VertexEmbeddings,
)
from tests.memory.helpers import Words, contents, fact, filled
from tests.support.fake_provider import FakeProvider, Raw, Status, word_vector


@pytest.fixture
def fake():
    with FakeProvider() as server:
        yield server


async def test_openai_embeddings_fill_a_vector_store(fake):
    embeddings = OpenAIEmbeddings(dimension=64, api_key="key", base_url=f"{fake.url}/v1")
    assert (embeddings.dimension, embeddings.embed("tea")) == (64, word_vector("tea"))
    [request] = fake.requests
    assert (request.body["model"], request.body["dimensions"]) == ("text-embedding-3-small", 64)
    assert request.headers["authorization"] == "Bearer key"
    store = await filled(VectorMemoryStore(embeddings), fact("green tea"), fact(""), fact("black coffee"))
    assert (len(store), contents(await store.search(query="tea", limit=1))) == (3, ["green tea"])
    assert "" not in fake.embedded


async def test_vertex_embeddings(fake, monkeypatch):
    pytest.importorskip("google.genai", reason="the `vertex` extra is not installed")
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", fake.url)
    # Signing in is Google's part, and is left out.
    monkeypatch.setattr("google.oauth2.service_account.Credentials.expired", False)
    monkeypatch.setattr(
        "google.oauth2.service_account.Credentials.refresh", lambda self, _: setattr(self, "token", "t")
    )
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"client_email": "a@example.invalid", "token_uri": fake.url, "private_key": key.decode()}
    embeddings = VertexEmbeddings(
        project="p",
        output_dimensionality=2,
        service_account_base64=base64.b64encode(json.dumps(account).encode()),
    )
    # Should a later client ignore the variable, stop before anything leaves this machine.
    assert embeddings._client._api_client._http_options.base_url.startswith(fake.url)
    fake.script(Raw('{"predictions": [{"embeddings": {"values": [0.5, 1.0]}}]}'))
    assert (embeddings.dimension, await embeddings.aembed("tea")) == (2, [0.5, 1.0])
    [request] = fake.requests
    assert request.path.endswith(
        "/p/locations/us-central1/publishers/google/models/text-embedding-005:predict"
    )
    assert request.body == {"instances": [{"content": "tea"}], "parameters": {"outputDimensionality": 2}}
    with pytest.raises(MemoryError, match="Base64"):
        VertexEmbeddings(project="p", service_account_base64="not an account")


@pytest.mark.parametrize(
    ("module", "extra", "make"),
    [
        ("openai", "openai", OpenAIEmbeddings),
        ("google.genai", "vertex", VertexEmbeddings),
        ("chromadb", "chroma", lambda: ChromaVectorMemoryStore(Words())),
    ],
)
def test_a_missing_package_names_its_extra(module, extra, make, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MemoryError, match=f"`{extra}` extra"):
        make()


async def test_a_qdrant_server_that_refuses_is_a_clear_error(fake):
    fake.script(Status(403))
    store = VectorMemoryStore(Words(), url=fake.url)
    with pytest.raises(MemoryError, match=r"(?s)Qdrant failed.*403.*reachable"):
        await store.add(fact("a"))
    await store.close()


async def test_a_chroma_folder_in_exo_memorys_layout_is_read(tmp_path):
    chromadb = pytest.importorskip("chromadb", reason="the `chroma` extra is not installed")
    client = chromadb.PersistentClient(str(tmp_path), chromadb.Settings(anonymized_telemetry=False))
    fields = {"memory_type": "tool", "status": "accepted", "created_at": "c", "updated_at": "u"}
    flat = fields | {"user_id": "ann", "task_id": "", "extra_json": '{"tool_name": "ls"}'}
    collection = client.create_collection("exo_memory", embedding_function=None)
    collection.add(ids=["1"], documents=["ok"], embeddings=[Words().embed("ok")], metadatas=[flat])
    ann = MemoryMetadata(user_id="ann")
    found = await ChromaVectorMemoryStore(Words(), path=tmp_path).search(query="ok", metadata=ann)
    assert found == [ToolMemory(id="1", content="ok", tool_name="ls", metadata=ann, **fields)]
