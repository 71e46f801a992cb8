"""The default embedder: all-MiniLM-L6-v2 with 8-bit weights, on onnxruntime."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgmem.core.errors import KgmemError
from kgmem.providers.hub import model_file

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENS = 256
CORES = min(8, os.cpu_count() or 1)  # that it uses
_LOADING = threading.Lock()


class MiniLM:
    """Loads on first use, and one loaded model serves the whole process."""

    name = "default"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with _LOADING:
            tokenizer, session = _load()

        # The model scales its 8-bit activations to the whole batch, so a text runs alone to keep its vector its own.
        def one(text: str) -> Any:
            ids = np.array([tokenizer.encode(text[: TOKENS * 20]).ids], np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            total = session.run(None, feed)[0][0].sum(axis=0)
            return total / np.linalg.norm(total)

        if len(texts) < 2:
            return np.array([one(text) for text in texts], np.float32)
        with ThreadPoolExecutor(CORES) as pool:
            return np.array(list(pool.map(one, texts)), np.float32)


@cache
def _load() -> tuple[Any, Any]:
    words, weights = (
        model_file(REPOSITORY, REVISION, name) for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    )
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        tokenizer = Tokenizer.from_file(str(words))
        session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # both libraries raise direct subclasses of Exception
        raise KgmemError(
            f"The embedding model is damaged ({error}). Delete {words.parents[2]}, and it is downloaded again."
        ) from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(TOKENS)
    return tokenizer, session
