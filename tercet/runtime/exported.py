"""Running an exported model with onnxruntime, tokenizers and numpy alone.

Each export holds a copy of this module and of those that it imports.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
from tokenizers import Tokenizer

from tercet.core.batching import DEVICE_BATCH_TOKENS
from tercet.core.extractor import Extractor
from tercet.core.repeats import Repeats
from tercet.core.tables import Decoded
from tercet.errors import TercetError
from tercet.runtime.manifest import GRAPH_FILE, TOKENIZER_FILE, Manifest
from tercet.runtime.sessions import CUDA, open_session

# Larger batches leave the cache, and smaller ones repeat each node's fixed cost.
BATCH_TOKENS = 512
# For the results of earlier windows. It holds those of over 40,000 sentences.
REPEATS_BYTES = 2**25


class OnnxBackend:
    def __init__(self, graph: Path, gpu: int | None) -> None:
        self.session = open_session(graph, gpu)
        on_gpu = CUDA in self.session.get_providers()
        self.device = f"cuda:{gpu}" if on_gpu else "cpu"
        self.batch_tokens = DEVICE_BATCH_TOKENS if on_gpu else BATCH_TOKENS

    def __call__(self, batch: dict[str, np.ndarray], threshold: float) -> Decoded:
        inputs = batch | {"threshold": np.array(threshold, dtype=np.float32)}
        *tables, states = self.session.run(None, inputs)
        if np.isnan(states[:, 0]).any():  # Attention takes a NaN to the first token too.
            raise TercetError("the model gave NaN: a weight is damaged")
        return Decoded(*tables)


def load(folder: str | Path = Path(__file__).parents[1], device: str | None = None) -> Extractor:
    """The extractor of an exported folder; by default, of the one that holds this code.

    A float32 export takes a GPU where onnxruntime-gpu is installed, unless `device` is "cpu".
    """
    kind, _, number = str("cuda" if device is None else device).partition(":")
    if kind not in ("cpu", "cuda", "mps", "xpu") or not (number or "0").isdecimal():
        raise TercetError(f"{device!r} is not a device, such as cpu or cuda:1")
    folder = Path(folder)
    manifest = Manifest.read(folder)
    manifest.check(folder)
    # The CUDA provider lacks the operators of int8.
    gpu = int(number or 0) if kind == "cuda" and not manifest.int8 else None
    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        backend = OnnxBackend(folder / GRAPH_FILE, gpu)
        config = SimpleNamespace(**{"context_tokens": 0} | manifest.config)  # Older ones lack it.
        extractor = Extractor(backend, tokenizer, config, manifest.pad_token_id)
    except Exception as error:  # Both libraries raise nothing narrower.
        raise TercetError(f"cannot load {folder}: {error}") from error
    extractor.repeats = Repeats(REPEATS_BYTES)
    return extractor
