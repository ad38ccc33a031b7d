import os
import select
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from experience_engine.providers import ProviderError, make_embedder
from experience_engine.providers.builtin import BuiltinEmbedder
from experience_engine.settings import Settings
from tests.support.isolation import TOOLS, missing


@pytest.fixture(autouse=True)
def hub(env, fake):
    """A model hub that has no models."""
    os.environ["HF_ENDPOINT"] = fake.url
    return fake


@pytest.fixture
def models():
    if not list(TOOLS.glob("models/**/model_quantized.onnx")):
        missing("The built-in embedding model")
    return TOOLS / "models"


def test_the_cached_model_ranks_by_meaning_at_low_priority_with_no_network(models, hub, tmp_path):
    texts = ["install the packages", "add the project's dependencies", "the cat sleeps", "", "long " * 9000]
    with closing(make_embedder(Settings(), tmp_path)) as embedder:
        rows = embedder.embed(texts)
        assert np.array_equal(embedder.embed(texts[:1])[0], rows[0])
        process = embedder._worker.process
        assert os.getpriority(os.PRIO_PROCESS, process.pid) >= 10
    assert process.poll() is not None
    assert (rows.shape, rows.dtype) == ((5, 384), np.float32)
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.2
    assert not hub.requests
    assert not list(tmp_path.iterdir())


def test_the_worker_ends_when_idle_and_comes_back(models):
    with closing(BuiltinEmbedder(models, idle_seconds=0.05)) as embedder:
        first = embedder.embed(["text"])
        for _ in range(3000):
            if not embedder._worker:
                break
            time.sleep(0.01)
        assert not embedder._worker
        assert np.array_equal(embedder.embed(["text"]), first)


def test_a_worker_that_was_killed_is_replaced(models):
    with closing(BuiltinEmbedder(models)) as embedder:
        first = embedder.embed(["text"])
        embedder._worker.process.kill()
        embedder._worker.process.wait()
        assert np.array_equal(embedder.embed(["text"]), first)


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="watches a process in Linux's way")
def test_the_worker_ends_with_a_parent_that_is_killed_and_imports_nothing_from_its_folder(models, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise SystemExit")
    program = f"""
from experience_engine.providers.builtin import BuiltinEmbedder
embedder = BuiltinEmbedder({str(models)!r})
embedder.embed(["text"])
print(embedder._worker.process.pid, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", program], cwd=tmp_path, **pipes) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGKILL)
        assert select.select([worker], [], [], 60)[0]
        os.close(worker)


def test_a_failed_download_is_explained_and_not_tried_on_every_call(hub, tmp_path):
    del os.environ["FASTEMBED_CACHE_PATH"]
    os.environ["HF_TOKEN"] = "ambient"
    embedder = make_embedder(Settings(), tmp_path)
    for _ in range(3):
        with pytest.raises(ProviderError, match=f"could not be downloaded.*{tmp_path}.*embed_provider"):
            embedder.embed(["text"])
    assert len([request for request in hub.requests if "MiniLM" in request.path]) == 1
    assert "ambient" not in repr(hub.requests)


def test_a_failed_download_is_tried_again_later(models, tmp_path):
    folder = Path(tmp_path, "later")
    with closing(BuiltinEmbedder(folder / "models", retry_seconds=0)) as embedder:
        folder.write_text("a file in the way")
        with pytest.raises(ProviderError, match="writable"):
            embedder.embed(["text"])
        folder.unlink()
        folder.symlink_to(models.parent)
        assert len(embedder.embed(["text"])) == 1
