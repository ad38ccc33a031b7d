"""Runs the built-in embedding model, a quantised MiniLM. Only the embedder's own process imports this."""

from __future__ import annotations

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

from experience_engine.providers.builtin import MODEL

_MOST_TOKENS = 512


class Model:
    """Loads the model from `folder`, and uses the network only if it is not there."""

    def __init__(self, folder: str) -> None:
        self._tokenizer = Tokenizer.from_file(_model_file("tokenizer.json", folder))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _model_file("onnx/model_quantized.onnx", folder), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, text: str) -> list[float]:
        """Returns the mean of the tokens' vectors.

        It takes one text: the model is quantised for each batch, so a vector would depend on its neighbours.
        """
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [tokens] = self._session.run(None, inputs)[0]
        vector: list[float] = tokens.mean(axis=0, dtype=np.float64).tolist()
        return vector


def _model_file(name: str, folder: str) -> str:
    cached = try_to_load_from_cache(MODEL, name, cache_dir=folder)
    return cached if isinstance(cached, str) else hf_hub_download(MODEL, name, cache_dir=folder)
