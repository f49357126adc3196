"""From a text to a vector."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from outrider.base.errors import UsageError
from outrider.index.meaning.model import DEFAULT, NETWORK, TOKENIZER

Array = NDArray[np.float32]

_MOST_TOKENS = 96  # the time grows with them


class Embedder:
    """Several threads may use it at once."""

    def __init__(self, folder: Path) -> None:
        # Unless this is set before it is loaded, ONNX Runtime reports its use to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = onnxruntime.InferenceSession(folder / NETWORK, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:  # neither library has a class of its own for them all
            raise _unusable(error) from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._inputs = [node.name for node in self._session.get_inputs()]

    def vector(self, text: str) -> Array:
        """Of length 1. Texts go one by one, since in a quantised model those of a batch change each other's vectors."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            by_token = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        except Exception as error:
            raise _unusable(error) from None
        mean: Array = by_token.reshape(-1, by_token.shape[-1]).mean(axis=0)
        return mean / (np.linalg.norm(mean) or 1)


def _unusable(error: Exception) -> UsageError:
    cause = f"The embedding model can't be run ({str(error)[:200]})"
    return UsageError(cause, remedy=f"give `outrider index --meaning` a sentence model in ONNX form, such as {DEFAULT}")
