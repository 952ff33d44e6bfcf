"""The order of examples in an epoch, and the noise added to them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tercet.modeling.tables import END, START, covers

# Examples are sorted by length within pools of this many steps: little padding, much variety.
POOL_STEPS = 40


def plan_epoch(lengths: Sequence[int], step_size: int, seed: int, epoch: int) -> list[list[int]]:
    """The examples of each optimiser step. Every process works out the same plan."""
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(len(lengths)).tolist()
    steps = []
    for first in range(0, len(order), POOL_STEPS * step_size):
        pool = sorted(order[first : first + POOL_STEPS * step_size], key=lengths.__getitem__)
        steps += [pool[start : start + step_size] for start in range(0, len(pool), step_size)]
    return [steps[index] for index in random.permutation(len(steps))]


def mask_entities(batch: dict[str, Tensor], share: float, mask_token_id: int) -> None:
    """Hide a share of the tokens of entities, so that the model learns from their context and
    not only their names."""
    input_ids, entities = batch["input_ids"], batch["entity_labels"]
    inside = covers(entities[..., START], entities[..., END], input_ids.shape[1]).any(1)
    input_ids.masked_fill_(inside & (torch.rand(input_ids.shape) < share), mask_token_id)
