"""An export's ONNX graphs as the backend of an `Extractor`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tercet.core.batching import DEVICE_BATCH_TOKENS
from tercet.core.tables import Decoded
from tercet.errors import TercetError
from tercet.runtime.sessions import CUDA, open_session

# Larger batches leave the cache, and smaller ones repeat each node's fixed cost.
BATCH_TOKENS = 512
# The input in which a stage gets what the one before it gave.
EARLIER_STATES = "earlier_states"

Inputs = dict[str, np.ndarray]


class OnnxBackend:
    """A model is one graph, or several stages if windows can leave between its layers."""

    def __init__(self, stages: Sequence[Path], gpu: int | None = None) -> None:
        *self._early, self.session = (open_session(stage, gpu) for stage in stages)
        on_gpu = CUDA in self.session.get_providers()
        self.device = f"cuda:{gpu}" if on_gpu else "cpu"
        self.batch_tokens = DEVICE_BATCH_TOKENS if on_gpu else BATCH_TOKENS

    def __call__(self, batch: Inputs, threshold: float) -> Decoded:
        return self.finish(self.to_last_stage(batch), threshold)

    def to_last_stage(self, batch: Inputs) -> Inputs:
        for stage in range(len(self._early)):
            batch = batch | {EARLIER_STATES: self.advance(stage, batch)}
        return batch

    def advance(self, stage: int, batch: Inputs) -> np.ndarray:
        """The states `(batch, tokens, size)` at the end of a stage that is not the last."""
        return self._early[stage].run(None, with_threshold(batch, 0))[0]

    def finish(self, batch: Inputs, threshold: float) -> Decoded:
        *tables, states = self.session.run(None, with_threshold(batch, threshold))
        if np.isnan(states[:, 0]).any():  # Attention takes a NaN to the first token too.
            raise TercetError("the model gave NaN: a weight is damaged")
        return Decoded(*tables)


def with_threshold(batch: Inputs, threshold: float) -> Inputs:
    return batch | {"threshold": np.array(threshold, dtype=np.float32)}
