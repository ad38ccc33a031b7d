"""A real Ollama on loopback. Import the `ollama_url` fixture into a test module to use it.

`python -m tests.support.ollama REPOSITORY FOLDER [OPTION...]` imports a ChatML model from Hugging Face into
a folder of Ollama models. The options go to `ollama create`.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from experience_engine.providers import ollama_models
from tests.support.isolation import TOOLS, free_port, missing

MODEL = "smollm2"
_PREFIX = TOOLS / "ollama"
_PROGRAM = _PREFIX / "env/bin/ollama"
_MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER temperature 0
'''


@pytest.fixture(scope="session")
def ollama_url():
    """The address of a server that has `MODEL`."""
    if not (_PREFIX / "installed").exists():
        missing("Ollama")
    with _serving(_PREFIX / "models") as environment:
        yield environment["OLLAMA_HOST"]


@contextmanager
def _serving(models):
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w+") as log:
        url = f"http://127.0.0.1:{free_port()}"
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": home,
            "OLLAMA_HOST": url,
            "OLLAMA_MODELS": str(models),
            "OLLAMA_NO_CLOUD": "1",
        }
        server = subprocess.Popen([_PROGRAM, "serve"], env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while ollama_models(url) is None:
                assert server.poll() is None, Path(log.name).read_text()
                assert time.monotonic() < deadline, "Ollama did not start"
                time.sleep(0.1)
            yield environment
        finally:
            server.terminate()
            server.wait()


def _import_model(repository, models, *options):
    from huggingface_hub import snapshot_download

    with tempfile.TemporaryDirectory() as weights, _serving(models) as environment:
        wanted = ["model.safetensors", "config.json", "tokenizer*.json", "special_tokens_map.json"]
        snapshot_download(repository, local_dir=weights, allow_patterns=wanted)
        Path(weights, "Modelfile").write_text(_MODELFILE)
        create = [_PROGRAM, "create", MODEL, *options]
        created = subprocess.run(create, cwd=weights, env=environment, capture_output=True, text=True)
        assert created.returncode == 0, created.stderr[-500:]


if __name__ == "__main__":
    _import_model(*sys.argv[1:])
