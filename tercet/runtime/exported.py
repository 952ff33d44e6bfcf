"""Running an exported model with onnxruntime, tokenizers and numpy alone.

Each export holds a copy of this module and of those that it imports.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
from tokenizers import Tokenizer

from tercet.core.extractor import Extractor
from tercet.core.repeats import Repeats
from tercet.errors import TercetError
from tercet.runtime.graphs import OnnxBackend
from tercet.runtime.manifest import TOKENIZER_FILE, Manifest, probe_files, stage_files
from tercet.runtime.sessions import open_session
from tercet.runtime.skipping import Exit, SkippingExtractor

# For the results of earlier windows. It holds those of over 40,000 sentences.
REPEATS_BYTES = 2**25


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
        extractor = _extractor(folder, manifest, gpu)
    except Exception as error:  # Both libraries raise nothing narrower.
        raise TercetError(f"cannot load {folder}: {error}") from error
    extractor.repeats = Repeats(REPEATS_BYTES)
    return extractor


def _extractor(folder: Path, manifest: Manifest, gpu: int | None) -> Extractor:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    config = SimpleNamespace(**manifest.config)
    reading, skipping = (tokenizer, config, manifest.pad_token_id), manifest.skipping
    cuts = skipping.cuts if skipping else []
    backend = OnnxBackend([folder / name for name in stage_files(len(cuts))], gpu)
    # Skipping was timed on a CPU. A GPU would wait for it between the stages.
    if not skipping or backend.device != "cpu":
        return Extractor(backend, *reading)
    exits = [
        Exit(open_session(folder / name), np.array(each))
        for name, each in zip(probe_files(len(cuts)), cuts, strict=True)
    ]
    return SkippingExtractor(backend, *reading, exits, skipping.threshold, skipping.share)
