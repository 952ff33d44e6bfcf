"""A trained model to an ONNX graph, which is checked against it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig
from transformers.utils import cached_file

from tercet.core.extractor import Extractor
from tercet.core.tables import Decoded
from tercet.core.windowing import Window
from tercet.errors import TercetError
from tercet.exporting.agreement import Agreement, Result, check_agreement
from tercet.exporting.exits import exit_depths, fit_exits
from tercet.exporting.graph_files import simplified
from tercet.exporting.int8 import quantise
from tercet.exporting.samples import SAMPLE_TEXTS
from tercet.exporting.stages import save_stages, states_after
from tercet.exporting.tracing import trace
from tercet.runtime.graphs import Inputs, OnnxBackend, with_threshold
from tercet.runtime.manifest import TOKENIZER_FILE, Manifest, crc32
from tercet.runtime.pretrained import load_pipeline
from tercet.storage.ownership import checksum
from tercet.storage.scratch import scratch_folder


def convert(
    model: str, revision: str | None, int8: bool, folder: Path, sample: Sequence[str] = ()
) -> tuple[Manifest, Agreement]:
    """Write the graphs and the tokenizer into `folder`. Raises if they disagree with the model.

    With a `sample` of texts in random order, exits are fitted to it.
    """
    pipeline = load_pipeline(model, device="cpu", revision=revision)
    extractor, depths = pipeline.extractor, exit_depths(pipeline.model.config) if sample else []
    network = _Network(pipeline.model, depths).eval()
    with scratch_folder(parent=folder) as drafts:
        with _converting(model):
            graph = _graph(network, extractor, int8, drafts)
        skipping = None
        if depths:
            skipping = fit_exits(graph, depths, pipeline, sample, int8, folder, drafts)
        with _converting(model):
            backend = OnnxBackend(save_stages(graph, skipping.layers if skipping else [], folder))
            results = [_run_both(network, backend, batch) for batch in _trials(extractor)]
            del backend  # Windows cannot move a file that is mapped.
    agreement = check_agreement(results, int8)
    pipeline.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    checksums = {path.name: crc32(path) for path in sorted(folder.iterdir()) if path.is_file()}
    manifest = Manifest(
        int8=int8,
        pad_token_id=pipeline.tokenizer.pad_token_id,
        source=_weights_checksum(model, revision),
        files=list(checksums),
        checksums=checksums,
        config=_settings(extractor.config),
        skipping=skipping,
    )
    return manifest, agreement


class _Network(nn.Module):
    """From a batch to the tables that the model fills, the encoder's states, and last its states
    after each of `depths` layers."""

    def __init__(self, model: Any, depths: Sequence[int]) -> None:
        super().__init__()
        self.model, self.depths = model, depths
        tables = [name for name in Decoded._fields if name != "vectors" or model.config.coreference]
        self.tables, self.outputs = len(tables), [*tables, "states", *map(states_after, depths)]

    def forward(self, threshold: Tensor, **batch: Tensor) -> tuple[Tensor, ...]:
        encoder, encoded, asked = self.model.encoder, [], {"output_hidden_states": True}
        with (
            encoder.register_forward_pre_hook(lambda _, a, k: (a, k | asked), with_kwargs=True),
            encoder.register_forward_hook(lambda *call: encoded.append(call[2])),
        ):
            output = self.model(**batch, threshold=threshold)
        early = (encoded[0].hidden_states[depth] for depth in self.depths)
        return *self.model.decode(output, threshold)[: self.tables], encoded[0][0], *early


def _graph(network: _Network, extractor: Extractor, int8: bool, drafts: Path) -> ir.Model:
    windows = extractor.windower(SAMPLE_TEXTS)
    # With padding, for an encoder leaves out its mask where a batch has none.
    example = _inputs(extractor, [windows[0], windows[-1]])
    graph = trace(network, _tensors(example), network.outputs, drafts / "traced.onnx")
    graph = simplified(graph, drafts)
    if int8:
        samples = [*windows, _full_window(extractor, SAMPLE_TEXTS[::-1])]
        quantise(graph, (_inputs(extractor, [window]) for window in samples), drafts)
    return graph


def _trials(extractor: Extractor) -> Iterator[Inputs]:
    """Batches of other sizes and lengths than the traced one, from the least to the most."""
    windows = extractor.windower(SAMPLE_TEXTS)
    yield _inputs(extractor, windows[-1:])
    yield _inputs(extractor, windows[1:4])
    yield _inputs(extractor, windows[4:])
    yield _inputs(extractor, windows[8:], extractor.config.threshold)
    yield _inputs(extractor, [_full_window(extractor, SAMPLE_TEXTS)])


def _full_window(extractor: Extractor, texts: Sequence[str]) -> Window:
    windower = extractor.windower
    [tokens] = windower.tokenize([" ".join(texts)])
    repeats = windower.window_size // tokens.shape[1] + 1
    return windower.slide(np.tile(tokens, repeats))[0]


def _inputs(extractor: Extractor, windows: list[Window], threshold: float = 0) -> Inputs:
    return with_threshold(extractor.batch(windows), threshold)


def _tensors(inputs: Inputs) -> dict[str, Tensor]:
    return {name: torch.from_numpy(table) for name, table in inputs.items()}


@torch.no_grad()
def _run_both(network: _Network, backend: OnnxBackend, inputs: Inputs) -> tuple[Result, Result]:
    def result(outputs: list[np.ndarray]) -> Result:
        by_token = np.concatenate(outputs[3:], axis=-1)  # Any vectors, and the states.
        return Decoded(*outputs[:3]), by_token[inputs["attention_mask"] > 0]

    found = backend.session.run(None, backend.to_last_stage(inputs))
    expected = [table.numpy() for table in network(**_tensors(inputs))[: len(found)]]
    return result(expected), result(found)


@contextmanager
def _converting(model: str) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # Those of torch's exporter and of onnxruntime share no base class.
        cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
        raise TercetError(f"cannot export {model}, which still runs on torch: {cause}") from error


def _weights_checksum(model: str, revision: str | None) -> str | None:
    try:
        weights = cached_file(model, "model.safetensors", revision=revision, local_files_only=True)
        return checksum(Path(str(weights)))
    except OSError:  # They are in shards.
        return None


def _settings(config: Any) -> dict[str, Any]:
    """Tercet's own fields of a config, with the defaults that an older model's file lacks."""
    others = {"encoder_config", *(field.name for field in fields(PreTrainedConfig))}
    return {f.name: getattr(config, f.name) for f in fields(config) if f.name not in others}
