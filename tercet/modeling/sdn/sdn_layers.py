"""SDN's type-attention LSTM and its token-pair head."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from tercet.modeling.layers import IMPOSSIBLE, DistanceEmbedding, PriorLinear, scan
from tercet.modeling.sdn.sdn_recurrence import FactoredRecurrence


class FullCells(nn.Module):
    """The paper's type cells: `k_j, v_j = sigmoid(W_j z + b_j)` for each type `j`.

    Cells are passed around as their sigmoid gates, `(..., gates)`. Here those are the keys and
    values themselves.
    """

    def __init__(self, count: int, size: int) -> None:
        super().__init__()
        self.count, self.size = count, size
        self.num_gates = count * 2 * size

    def score(self, query: Tensor, gates: Tensor) -> Tensor:
        """`query K^T / sqrt(d)`, as `(..., cells)`."""
        keys = gates.unflatten(-1, (self.count, 2, self.size))[..., 0, :]
        return (keys @ query[..., None])[..., 0] * self.size**-0.5

    def attend(self, query: Tensor, gates: Tensor) -> Tensor:
        values = gates.unflatten(-1, (self.count, 2, self.size))[..., 1, :]
        return (self.score(query, gates).softmax(-1)[..., None, :] @ values)[..., 0, :]


class FactoredCells(nn.Module):
    """`k_j = sqrt(d) K_j * sigmoid(W z + b)` and `v_j = V_j * sigmoid(W' z + b')`.

    A type costs two vectors and not two matrices, and no key or value is ever built.
    """

    def __init__(self, count: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.num_gates = 2 * size
        self.keys = nn.Parameter(torch.empty(count, size))
        self.values = nn.Parameter(torch.empty(count, size))

    def reset_parameters(self) -> None:
        nn.init.normal_(self.keys, std=0.3)
        nn.init.normal_(self.values, std=0.5)

    def score(self, query: Tensor, gates: Tensor) -> Tensor:
        return nn.functional.linear(query * gates[..., : self.size], self.keys)

    def attend(self, query: Tensor, gates: Tensor) -> Tensor:
        return _attend(self.keys.T, self.values, 0.0, query, gates)


class GateWeights(nn.Module):
    """`W [h; x] + b` for both directions, with the outputs on the first axis."""

    def __init__(self, outputs: int, input_size: int, size: int) -> None:
        super().__init__()
        self.input = nn.Parameter(torch.empty(outputs, 2, input_size))
        self.recurrent = nn.Parameter(torch.empty(outputs, 2, size))
        self.bias = nn.Parameter(torch.empty(outputs, 2))

    def reset_parameters(self) -> None:
        for weight in (self.input, self.recurrent):
            nn.init.uniform_(weight, -(weight.shape[-1] ** -0.5), weight.shape[-1] ** -0.5)
        nn.init.zeros_(self.bias)


class TypeStates(NamedTuple):
    # (2, batch, tokens, size): `h` of each direction
    hidden: Tensor
    # (batch, tokens, gates): the cells, averaged over the directions
    cells: Tensor
    # (batch, tokens, cells): `hc K^T / sqrt(d)`, from the averages
    logits: Tensor


class TypeAttentionLSTM(nn.Module):
    """A bidirectional LSTM that adds to its state what it reads from one cell for each type."""

    def __init__(self, input_size: int, size: int, count: int, factored: bool) -> None:
        super().__init__()
        self.size = size
        self.cells = FactoredCells(count, size) if factored else FullCells(count, size)
        self.context_gates = GateWeights(3 * size, input_size, size)  # c~, i, o
        self.cell_gates = GateWeights(self.cells.num_gates, input_size, size)

    def forward(self, inputs: Tensor, mask: Tensor) -> TypeStates:
        return run_together([self], inputs, mask)[0]


def run_together(lstms: Sequence[Any], inputs: Tensor, mask: Tensor) -> list[TypeStates]:
    """What each LSTM would give by itself, from one loop. Only factored cells can share one.

    A `run` is one direction of one LSTM.
    """
    gates = [(lstm.context_gates, lstm.cell_gates) for lstm in lstms]
    weight, recurrent, bias = (
        torch.cat([torch.cat([getattr(g, name) for g in own]).transpose(0, 1) for own in gates])
        for name in ("input", "recurrent", "bias")
    )
    # The inputs' share of every gate is one product, outside the loop.
    shares = nn.functional.linear(inputs, weight.flatten(0, 1), bias.flatten())
    to_loop, to_text = _orders(mask, len(lstms))
    shares = nn.functional.embedding(to_loop, shares.reshape(-1, int(bias.shape[1])))
    # The loop's products are too small to gain from mixed precision, and its casts take time.
    with torch.autocast(inputs.device.type, enabled=False):
        sequences = _recur(lstms, shares.to(recurrent.dtype), recurrent.mT.contiguous())
    results = []
    for lstm, rows in zip(lstms, to_text.split(2), strict=True):
        hidden, *others = (nn.functional.embedding(rows, each.flatten(0, 2)) for each in sequences)
        context, cells = ((both[0] + both[1]) * 0.5 for both in others)
        results.append(TypeStates(hidden, cells, lstm.cells.score(context, cells)))
    return results


def _orders(mask: Tensor, lstms: int) -> tuple[Tensor, Tensor]:
    """The rows that turn `(batch, tokens, runs)` into the loop's `(tokens, runs, batch)`, and that
    into `(runs, batch, tokens)`. Backward runs reverse each row, but its padding stays last."""
    batch, tokens, runs = mask.shape[0], mask.shape[1], 2 * lstms
    forwards = torch.arange(tokens, device=mask.device).expand(batch, -1)
    backwards = torch.where(mask, mask.sum(1, keepdim=True) - 1 - forwards, forwards)
    positions = torch.stack([forwards, backwards] * lstms)
    run = torch.arange(runs, device=mask.device)[:, None, None]
    row = torch.arange(batch, device=mask.device)[:, None]
    to_loop = (row * tokens + positions) * runs + run
    return to_loop.permute(2, 0, 1), (positions * runs + run) * batch + row


def _recur(lstms: Sequence[Any], shares: Tensor, recurrent: Tensor) -> Sequence[Tensor]:
    """The states, contexts and cells, each `(tokens, runs, batch, ...)`."""
    first, size = lstms[0], lstms[0].size
    attend = first.cells.attend
    if isinstance(first.cells, FactoredCells):
        runs = [lstm.cells for lstm in lstms for _ in range(2)]
        most = max(int(cells.keys.shape[0]) for cells in runs)

        def stacked(tables: Iterable[Tensor], fill: float = 0) -> Tensor:
            fillers = ((t, t.new_full((most - len(t), int(t.shape[1])), fill)) for t in tables)
            return torch.stack([torch.cat(parts) for parts in fillers])

        keys, values = stacked(c.keys for c in runs), stacked(c.values for c in runs)
        cell_bias = stacked((torch.zeros_like(c.keys[:, :1]) for c in runs), IMPOSSIBLE).mT
        if first.training:
            return FactoredRecurrence.apply(shares, recurrent, keys, values, cell_bias)
        attend = partial(_attend, keys.mT, values, cell_bias)

    def step(state: Sequence[Tensor], share: Tensor) -> Any:
        hidden, memory = state
        # `split` has one operation in its backward pass, where each slice would have several.
        candidate, rest = torch.baddbmm(share, hidden, recurrent).split([size, sum(inner)], -1)
        write, show, cells = rest.sigmoid().split(inner, -1)
        memory = torch.lerp(memory, candidate.tanh(), write)
        context = show * memory.tanh()
        hidden = context + attend(context, cells)
        return (hidden, memory), (hidden, context, cells)

    inner = [size, size, first.cells.num_gates]
    zeros = shares.new_zeros(shares.shape[1], shares.shape[2], size)
    return scan(step, (zeros, zeros), shares)[1]


def _attend(keys: Tensor, values: Tensor, bias: Any, query: Tensor, gates: Tensor) -> Tensor:
    """With factored cells. `keys` are `(size, cells)`. The first three may have an axis of runs."""
    key_gates, value_gates = gates.chunk(2, -1)
    return ((query * key_gates) @ keys + bias).softmax(-1) @ values * value_gates


class PairHead(nn.Module):
    """`W_r relu(W_m [h_i; h_j] + b_m) + b_r`, for chosen pairs of tokens only."""

    def __init__(self, input_size: int, size: int, num_relations: int, distance: bool) -> None:
        super().__init__()
        self.halves = nn.Linear(input_size, 2 * size)
        self.distances = DistanceEmbedding(size) if distance else None
        self.relations = PriorLinear(size, num_relations, prior=-4.0)

    def forward(self, halves: Tensor, windows: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        """Logits `(pairs, relations)`, from `halves = self.halves(states)`."""
        rows = halves.reshape(-1, halves.shape[-1] // 2)  # A subject row, an object row, ...
        first = 2 * halves.shape[1] * windows
        hidden = rows.index_select(0, first + 2 * subjects)
        hidden = hidden + rows.index_select(0, first + 2 * objects + 1)
        if self.distances is not None:
            hidden = hidden + self.distances(objects - subjects)
        return self.relations(hidden.relu()).float()
