"""The integer tables that carry entities and triples to and from every model.

Positions count a window's tokens and ends are inclusive. Type 0 is "no type"; type `i + 1` is
`config.entity_types[i]`. Label tables are padded with rows of -1.

    entity_labels  (batch, entities, 3)  start, end, type
    triple_labels  (batch, triples, 6)   subject start, end, object start, end, relation, fact

Rows that share a `fact` are the places at which one annotated triple may be meant, the likeliest
first. Facts are numbered from 0 in each window.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

START, END, TYPE = range(3)
SUBJECT_START, SUBJECT_END, OBJECT_START, OBJECT_END, RELATION, FACT = range(6)


class Decoded(NamedTuple):
    """What a model found in a batch."""

    # (found, 4): window, start, end, type
    entities: Tensor
    # (found, 8): window, subject start, end, type, object start, end, type, relation
    triples: Tensor
    # (found,), from 0 to 1
    scores: Tensor


def _stack(rows: Sequence[Any], fill: int, *width: int) -> Tensor:
    # At least one row, so that reductions work on a batch with no labels.
    padded = np.full((len(rows), max(1, *map(len, rows)), *width), fill, dtype=np.int64)
    for index, row in enumerate(rows):
        if len(row):
            padded[index, : len(row)] = row
    return torch.from_numpy(padded)


@dataclass(frozen=True)
class TripleCollator:
    """Pads examples into a batch for any Tercet model. It also serves `transformers.Trainer`."""

    pad_token_id: int | None = 0

    def __call__(self, examples: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        input_ids = _stack([example["input_ids"] for example in examples], self.pad_token_id or 0)
        lengths = torch.tensor([len(example["input_ids"]) for example in examples])
        batch = {
            "input_ids": input_ids,
            "attention_mask": (torch.arange(input_ids.shape[1]) < lengths[:, None]).long(),
            "token_shapes": _stack([example["token_shapes"] for example in examples], 0),
        }
        for name, width in (("entity_labels", 3), ("triple_labels", 6)):
            if name in examples[0]:
                batch[name] = _stack([example[name] for example in examples], -1, width)
        return batch


def mark(shape: Sequence[int], valid: Tensor, *indices: Tensor) -> Tensor:
    """A float tensor `(batch, *shape)` with 1 at `indices` of each valid row of a label table."""
    size = 1
    flat = torch.zeros_like(indices[0])
    for extent, index in zip(shape, indices, strict=True):
        flat = flat * extent + index
        size *= extent
    # Padding lands in one spare cell, which saves the synchronisation that a mask would cost.
    marks = torch.zeros(len(valid), size + 1, device=valid.device)
    return marks.scatter_(1, flat.masked_fill(~valid, size), 1.0)[:, :size].unflatten(1, shape)
