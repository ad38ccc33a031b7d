"""The process that holds the built-in model.

It first sends why the model did not load, or an empty text. Then it answers each list of texts with vectors.
"""

from __future__ import annotations

import os
import sys
import threading
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from experience_engine.core.redact import redact
from experience_engine.core.words import shorten
from experience_engine.providers.builtin import MODEL

if TYPE_CHECKING:
    from fastembed import TextEmbedding


def load_model(folder: str) -> TextEmbedding:
    """Uses the network only if the model is not in the folder."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import DenseModelDescription, ModelSource, PoolingType

    files: dict[str, Any] = {
        "model": MODEL,
        "sources": ModelSource(hf=MODEL),
        "model_file": "onnx/model_quantized.onnx",
        "dim": 384,
    }
    TextEmbedding.add_custom_model(**files, pooling=PoolingType.MEAN, normalization=True)
    # Left to the constructor, a failed download is tried three times, with long sleeps between.
    description = DenseModelDescription(**files, description="", license="apache-2.0", size_in_GB=0.02)
    path = TextEmbedding.download_model(description, folder, retries=1)
    return TextEmbedding(MODEL, folder, threads=1, specific_model_path=str(path))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _serve(descriptor: int, folder: str) -> None:
    os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    parent = Connection(descriptor)
    try:
        model = load_model(folder)
    except Exception as error:  # the hub, the disk and the runtime each have their own kinds
        parent.send(shorten(redact(f"{type(error).__name__}: {error}"), 200))
        return
    parent.send("")
    while True:
        # One at a time: the model is quantised for each batch, so a vector would depend on its neighbours.
        parent.send([row.tolist() for row in model.embed(parent.recv(), batch_size=1)])


if __name__ == "__main__":
    _serve(int(sys.argv[1]), sys.argv[2])
