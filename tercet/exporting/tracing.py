"""A torch model's own `forward` and `decode`, traced into one ONNX graph for any batch and length.

This uses torch's tracing exporter, which takes seconds where the one built on `torch.export`
takes minutes. It fixes whatever Python decides, such as a `len()`, so its result must be checked
on other sizes.
"""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from tercet.modeling.layers import IMPOSSIBLE, Step, scan

OPSET = 20
# The domain of the two nodes that mark a loop's body until it is moved into a `Scan`.
_MARKERS = "tercet"


def trace(
    module: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], path: Path
) -> ir.Model:
    """Each input that is no scalar is `(batch, tokens)`. `path` holds the draft."""
    axes = {name: {0: "batch", 1: "tokens"} for name, value in inputs.items() if value.ndim}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Traced(module, list(inputs)).eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes | {name: {0: name} for name in outputs},
            opset_version=OPSET,
            dynamo=False,
        )
    model = ir.load(path)
    for node in list(model.graph):
        if (node.domain, node.op_type) == (_MARKERS, "LoopStart"):
            _close_loop(model.graph, node)
    model.graph.opset_imports.pop(_MARKERS, None)
    return model


class _Traced(nn.Module):
    def __init__(self, module: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        with _StandIns():
            return tuple(self.module(**dict(zip(self.names, inputs, strict=True))))


class _StandIns(TorchFunctionMode):
    """Replaces the functions that the exporter translates badly, or not at all."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        stand_ins: dict[Any, Callable[..., Any]] = {
            scan: _marked_step,
            nn.functional.scaled_dot_product_attention: _attention,
            nn.functional.multi_head_attention_forward: _multi_head_attention,
            # The exporter's own gives minus infinity where torch gives a number.
            nn.functional.logsigmoid: lambda logits: -nn.functional.softplus(-logits),
            # The exporter's own takes eight nodes, which a loop pays at every step.
            torch.lerp: lambda start, end, weight: start + weight * (end - start),
            # On rows alone, the exporter's own is a `Gemm`, which int8 would pass over.
            nn.functional.linear: _linear,
            torch.einsum: _einsum,
            Tensor.chunk: _chunk,
            Tensor.cummax: _cummax,
            Tensor.unflatten: _unflatten,
            Tensor.mT.__get__: lambda matrices: matrices.transpose(-1, -2),  # type: ignore[attr-defined]
        }
        return stand_ins.get(func, func)(*args, **kwargs or {})


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """The exporter's own guards against NaN, and onnxruntime's fused one is no faster."""
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.where(attn_mask, 0.0, IMPOSSIBLE)
    scale = scale or int(query.shape[-1]) ** -0.5
    scores = query @ key.transpose(-1, -2) * scale
    return (scores if attn_mask is None else scores + attn_mask).softmax(-1) @ value


def _multi_head_attention(*arguments: Any, **options: Any) -> tuple[Tensor, None]:
    """As a decoder layer calls it. torch's own slices its weights by a traced size, which leaves
    them out of int8's reach."""
    *inputs, width, heads, weights, biases = arguments[:7]
    out_weight, out_bias = arguments[11:13]
    parts = []
    for index, values in enumerate(inputs):  # Queries, keys and values, with the batch second.
        rows = slice(index * width, (index + 1) * width)
        projected = nn.functional.linear(values.transpose(0, 1), weights[rows], biases[rows])
        parts.append(_unflatten(projected, -1, (heads, width // heads)).transpose(1, 2))
    padding = options["key_padding_mask"]
    mask = None if padding is None else padding[:, None, None]
    query, key, value = parts
    mixed = _attention(query, key, value, mask).transpose(1, 2).flatten(2)
    return nn.functional.linear(mixed, out_weight, out_bias).transpose(0, 1), None


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return inputs @ weight.T if bias is None else inputs @ weight.T + bias


def _einsum(equation: str, *operands: Tensor) -> Tensor:
    """onnxruntime's own copies both sides into another order first."""
    if equation == "bhtd,hpd->bhtp":  # DeBERTa's, in each layer.
        return operands[0] @ operands[1].transpose(-1, -2)
    return torch.einsum(equation, *operands)


def _chunk(values: Tensor, count: int, dim: int) -> tuple[Tensor, ...]:
    """For an axis of fixed size."""
    return values.split([int(values.shape[dim]) // count] * count, dim)


def _unflatten(values: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    dim %= values.ndim
    return values.reshape(*values.shape[:dim], *sizes, *values.shape[dim + 1 :])


def _cummax(values: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    values = values.transpose(dim, -1)
    positions = torch.arange(values.shape[-1])
    later = torch.where(positions > positions[:, None], -torch.inf, 0.0)
    best, places = (values[..., None, :] + later).max(-1)
    return best.transpose(-1, dim), places.transpose(-1, dim)


class _Marker(torch.autograd.Function):
    """A node whose last outputs, from `kept` on, have `change` more axes than their inputs."""

    @staticmethod
    def forward(_: Any, name: str, kept: int, length: int, *values: Tensor) -> Any:
        rest = [v.expand(length, *v.shape) if length else v[0] for v in values[kept:]]
        return tuple(value.clone() for value in (*values[:kept], *rest))

    @staticmethod
    def symbolic(graph: Any, name: str, kept: int, length: int, *values: Any) -> Any:
        results = graph.op(f"{_MARKERS}::{name}", *values, outputs=len(values))
        for index, (result, value) in enumerate(zip(results, values, strict=True)):
            rank = value.type().dim() + (index >= kept) * (1 if length else -1)
            result.setType(value.type().with_sizes([None] * rank))
        return results


def _marked_step(
    step: Step, state: Sequence[Tensor], inputs: Tensor
) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
    """Traces one step of a `scan`, between two markers."""
    *before, item = _Marker.apply("LoopStart", len(state), 0, *state, inputs)
    with _StandIns():
        after, outputs = step(before, item)
    results = _Marker.apply("LoopEnd", len(state), len(inputs), *after, *outputs)
    return results[: len(state)], results[len(state) :]


def _close_loop(graph: ir.Graph, start: ir.Node) -> None:
    """Moves all that depends on `start`, up to its end marker, into the body of a `Scan`."""
    inside, nodes = {start}, []
    for end in graph:
        if inside.intersection(end.predecessors()):
            if end.domain == _MARKERS:
                break
            inside.add(end)
            nodes.append(end)
    inputs = [ir.Value(name=f"{v.name}_step", type=v.type, shape=v.shape) for v in start.outputs]
    ir.convenience.replace_all_uses_with(start.outputs, inputs)
    # Each output of a body must be a value of its own.
    copies = [ir.node("Identity", [value]) for value in end.inputs]
    for copy, result in zip(copies, end.outputs, strict=True):
        copy.outputs[0].name, copy.outputs[0].type = f"{result.name}_step", result.type
    graph.remove(nodes)
    body = ir.Graph(inputs, [c.outputs[0] for c in copies], nodes=[*nodes, *copies], name=end.name)
    attributes: dict[str, Any] = {"body": body, "num_scan_inputs": 1}
    loop = ir.node("Scan", start.inputs, attributes, num_outputs=len(end.outputs))
    ir.convenience.replace_nodes_and_values(
        graph, end, [start, end], [loop], end.outputs, loop.outputs
    )
