"""SDN's time loop for training: every LSTM and direction at once, with its own backward pass.

A step's tensors are tiny, so its time goes into issuing operations, on a GPU above all. Here a
token costs 24 of them, forward and backward. The equations are those of `sdn_layers._recur`
with factored cells, which prediction and export use. A `run` is one direction of one LSTM.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


class FactoredRecurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        from_inputs: Tensor,  # (tokens, runs, batch, 5 * size): c~, i, o, key gate, value gate
        recurrent: Tensor,  # (runs, size, 5 * size)
        keys: Tensor,  # (runs, cells, size)
        values: Tensor,  # (runs, cells, size)
        cell_bias: Tensor,  # (runs, 1, cells): hides the cells that are padding
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The states, contexts and cell gates, each `(tokens, runs, batch, ...)`."""
        size = recurrent.shape[1]
        gates = from_inputs.clone(memory_format=torch.contiguous_format)
        hidden = memory = gates.new_zeros(*gates.shape[1:3], size)
        key_columns = keys.mT.contiguous()
        steps = []
        for step, logistic, candidate, write, show, key_gate, value_gate in zip(
            gates, gates[..., size:], *gates.split(size, -1), strict=True
        ):
            step.baddbmm_(hidden, recurrent)
            logistic.sigmoid_()
            memory = torch.lerp(memory, candidate.tanh_(), write)
            context = show * memory.tanh()
            attention = torch.baddbmm(cell_bias, context * key_gate, key_columns).softmax(-1)
            read = torch.bmm(attention, values)
            hidden = torch.addcmul(context, read, value_gate)
            steps.append((hidden, context, memory, attention, read))
        states = [torch.stack(sequence) for sequence in zip(*steps, strict=True)]
        ctx.save_for_backward(recurrent, keys, values, gates, *states)
        return states[0], states[1], gates[..., 3 * size :].clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *output_grads: Tensor) -> tuple[Tensor | None, ...]:
        """`d_x` is the gradient of `x`. What needs no later step is worked out for all at once."""
        recurrent, keys, values, gates, hidden, context, memory, attention, read = ctx.saved_tensors
        from_hidden, from_context, from_cells = (grad.contiguous() for grad in output_grads)
        size = recurrent.shape[1]
        candidate, write, show, key_gate, value_gate = gates.split(size, -1)
        shown = memory.tanh()
        # How each gate's input moves the one quantity that it feeds.
        slopes = torch.addcmul(gates, gates, gates, value=-1)
        d_gates = torch.zeros_like(gates)
        d_gates[..., 3 * size :] = from_cells * slopes[..., 3 * size :]
        slopes[..., :size] = 1 - candidate.square()
        slopes *= torch.cat([write, candidate - _previous(memory), shown, context, read], -1)
        to_memory, retained = show * (1 - shown.square()), 1 - write

        recurrent_rows, value_columns = recurrent.mT.contiguous(), values.mT.contiguous()
        d_later, d_memory = torch.zeros_like(gates[0]), torch.zeros_like(memory[0])
        steps = []
        per_token = (from_hidden, from_context, d_gates, slopes, to_memory, retained)
        for outer_hidden, outer_context, d_step, slope, into, kept, key, value, weights in reversed(
            list(zip(*per_token, key_gate, value_gate, attention, strict=True))
        ):
            d_hidden = torch.baddbmm(outer_hidden, d_later, recurrent_rows)
            d_read = d_hidden * value
            d_scores = torch.bmm(d_read, value_columns).mul_(weights)
            d_scores.addcmul_(weights, d_scores.sum(-1, keepdim=True), value=-1)
            d_query = torch.bmm(d_scores, keys)
            d_context = (outer_context + d_hidden).addcmul_(d_query, key)
            d_memory.addcmul_(d_context, into)
            fed = torch.cat([d_memory, d_memory, d_context, d_query, d_hidden], -1)
            d_later = d_step.addcmul_(fed, slope)
            d_memory.mul_(kept)
            steps.append((d_scores, d_read))
        d_scores, d_read = (torch.stack(sequence) for sequence in zip(*steps[::-1], strict=True))
        return (
            d_gates,
            _summed_products(_previous(hidden), d_gates),
            _summed_products(d_scores, context * key_gate),
            _summed_products(attention, d_read),
            None,
        )


def _previous(sequence: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(sequence[:1]), sequence[:-1]])


def _summed_products(left: Tensor, right: Tensor) -> Tensor:
    """A weight's gradient: outer products, summed over the tokens and the batch."""
    return torch.einsum("trbi,trbj->rij", left, right)
