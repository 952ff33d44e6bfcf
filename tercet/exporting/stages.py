"""An ONNX graph cut between its encoder's layers, so that windows can leave there."""

from collections.abc import Sequence
from pathlib import Path

import onnx_ir as ir

from tercet.exporting.graph_files import save_graph
from tercet.runtime.graphs import EARLIER_STATES
from tercet.runtime.manifest import stage_files

_STATES_AFTER = "states_after_"


def states_after(layers: int) -> str:
    """The name of the graph's output that holds the states after so many layers."""
    return f"{_STATES_AFTER}{layers}"


def save_stages(model: ir.Model, depths: Sequence[int], folder: Path) -> list[Path]:
    """A stage ends after each of `depths` layers, and the last one gives the model's tables.

    Each takes the model's inputs, and from the second on, the states of the one before.
    """
    graph = model.graph.clone()
    states = {v.name: v for v in graph.outputs if str(v.name).startswith(_STATES_AFTER)}
    tables = [value for value in graph.outputs if value.name not in states]
    paths = [folder / name for name in stage_files(len(depths))]
    earlier: list[ir.Value] = []
    for depth, path in zip([*depths, None], paths, strict=True):
        outputs = tables if depth is None else [states[states_after(depth)]]
        stage = ir.convenience.extract(graph, [*graph.inputs, *earlier], outputs)
        for name in sorted(stage.initializers):  # So that a model always gives the same bytes.
            stage.initializers[name] = stage.initializers.pop(name)
        if earlier:
            stage.inputs[-1].name, stage.inputs[-1].shape = EARLIER_STATES, None
        save_graph(ir.Model(stage, ir_version=model.ir_version), path)
        earlier = outputs
        # Or else later stages would run the first layers again, only to learn the batch's shape.
        for node in graph:
            if node.op_type == "Shape" and node.inputs[0] in states.values():
                node.replace_input_with(0, earlier[0])
    return paths
