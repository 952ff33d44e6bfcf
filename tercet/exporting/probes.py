"""Tiny networks that tell from an encoder's early states whether a window may hold a triple."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid
from torch.nn.utils.rnn import pad_sequence

from tercet.core.batching import length_batches
from tercet.core.shapes import NUM_SHAPES
from tercet.exporting.answers import FEWEST_NEAR, FITTING_TYPES, FOLDS, Answer
from tercet.modeling.layers import IMPOSSIBLE

WIDTH = 32
# How far to each side each of the convolutions looks.
REACHES = (1, 2, 4)
EPOCHS, BATCH_TOKENS, LEARNING_RATE, WEIGHT_DECAY = 5, 900, 8e-3, 0.05
# Of the loss of a window's scores, against that of one token's.
WINDOW_WEIGHT = 8.0


class _Linears(nn.Module):
    """A linear layer for each fold, on inputs `(folds, width, rows)`."""

    def __init__(self, inputs: int, outputs: int, prior: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(FOLDS, outputs, inputs) - 1) * inputs**-0.5)
        self.bias = nn.Parameter(torch.full((FOLDS, outputs, 1), prior))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.weight @ inputs + self.bias


class Probes(nn.Module):
    """One probe for each fold, side by side. Each learns from all the other folds.

    A probe tags tokens as subjects and objects. It scores a relation by its best of each.
    """

    def __init__(self, sample: Tensor, relations: int, roles: int) -> None:
        """`sample` holds the states of some tokens."""
        super().__init__()
        self.relations = relations
        # Some encoders have a few very large channels.
        self.mean, self.gain = sample.mean(0), 0.5 / sample.std(0).clamp(min=1e-6)
        self.states = nn.Linear(sample.shape[1], FOLDS * WIDTH)
        self.shapes = nn.Parameter(0.3 * torch.randn(NUM_SHAPES, FOLDS * WIDTH))
        self.convolutions = nn.ModuleList(_Linears(3 * WIDTH, WIDTH) for _ in REACHES)
        self.whole = _Linears(WIDTH, WIDTH)
        self.roles = _Linears(WIDTH, roles, prior=-3.0)

    def forward(self, states: Tensor, token_shapes: Tensor) -> tuple[Tensor]:
        """Log-scores `(batch, folds, relations)`."""
        return (self.scores(self.tag(states, token_shapes), token_shapes).permute(2, 0, 1),)

    def tag(self, states: Tensor, token_shapes: Tensor) -> Tensor:
        """Logits `(folds, roles, batch, tokens)`.

        The windows lie end to end on the last axis, since short rows are slow. What is not text
        stays 0, and a gap of it parts them, so that none changes another's result.
        """
        weight = self.states.weight * self.gain
        shapes = self.shapes + self.states.bias - weight @ self.mean
        hidden = states @ weight.T + nn.functional.embedding(token_shapes, shapes)
        batch, gap = states.shape[0], max(REACHES)
        is_text = nn.functional.pad((token_shapes > 0).float(), (0, gap)).flatten()
        hidden = nn.functional.pad(hidden, (0, 0, 0, gap)).flatten(0, 1).T
        hidden = hidden.reshape(FOLDS, WIDTH, -1).relu() * is_text
        for reach, convolution in zip(REACHES, self.convolutions, strict=True):
            if reach == REACHES[-1]:
                apart = hidden.reshape(FOLDS, WIDTH, batch, -1)
                hidden = (apart + self.whole(apart.amax(3))[..., None]).flatten(2).relu() * is_text
            padded = nn.functional.pad(hidden, (reach, reach))
            around = torch.cat([padded[:, :, : -2 * reach], hidden, padded[:, :, 2 * reach :]], 1)
            hidden = hidden + convolution(around).relu() * is_text
        logits = self.roles(hidden)
        return logits.reshape(FOLDS, logits.shape[1], batch, -1)[..., :-gap]

    def scores(self, logits: Tensor, token_shapes: Tensor) -> Tensor:
        """`(folds, relations, batch)`."""
        best = (logits[:, : 2 * self.relations] + IMPOSSIBLE * (token_shapes == 0)).amax(3)
        return logsigmoid(best).unflatten(1, (self.relations, 2)).mean(2)


class _Batch(NamedTuple):
    positions: list[int]
    states: Tensor
    token_shapes: Tensor
    roles: Tensor
    nearness: Tensor
    folds: Tensor


def fit_probes(
    answers: Sequence[Answer], states: Sequence[np.ndarray]
) -> tuple[Probes, np.ndarray]:
    """Also returns `(windows, relations)`: each one's scores by the probe that never saw it."""
    ranked = np.sort([answer.nearness for answer in answers], axis=0)[-FEWEST_NEAR:]
    enough = torch.from_numpy(ranked[0].clip(min=FITTING_TYPES)).float()
    batches = [
        _batch(positions, answers, states, enough)
        for positions in length_batches(list(map(len, states)), BATCH_TOKENS)
    ]
    sample = torch.from_numpy(np.concatenate(states[:500]))
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        probes = Probes(sample, len(answers[0].triples), answers[0].roles.shape[1])
        _train(probes, batches)
    scores = np.empty((len(answers), probes.relations), np.float32)
    with torch.no_grad():
        for batch in batches:
            [by_fold] = probes(batch.states, batch.token_shapes)
            scores[batch.positions] = by_fold[torch.arange(len(by_fold)), batch.folds].numpy()
    return probes, scores


def _batch(
    positions: list[int], every: Sequence[Answer], states: Sequence[np.ndarray], enough: Tensor
) -> _Batch:
    """`enough` is the nearness that counts as a triple, for each relation."""

    def padded(tables: list[np.ndarray]) -> Tensor:
        return pad_sequence(list(map(torch.from_numpy, tables)), batch_first=True)

    answers = [every[at] for at in positions]
    roles = padded([answer.roles for answer in answers])
    roles[..., : 2 * len(enough)] /= enough.repeat_interleave(2)
    return _Batch(
        positions,
        padded([states[at] for at in positions]),
        padded([answer.window.token_shapes for answer in answers]),
        roles.clamp(max=1),
        (padded([answer.nearness for answer in answers]).float() / enough).clamp(max=1),
        torch.tensor([answer.fold for answer in answers]),
    )


def _train(probes: Probes, batches: list[_Batch]) -> None:
    optimizer = torch.optim.AdamW(probes.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, EPOCHS * len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    for _ in range(EPOCHS):
        for index in torch.randperm(len(batches)).tolist():
            optimizer.zero_grad()
            _loss(probes, batches[index]).backward()
            optimizer.step()
            schedule.step()


def _loss(probes: Probes, batch: _Batch) -> Tensor:
    logits = probes.tag(batch.states, batch.token_shapes)
    targets = batch.roles.permute(2, 0, 1).float().expand_as(logits)
    of_tokens = binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(1)
    scores = probes.scores(logits, batch.token_shapes)
    against = torch.log(1e-6 - scores.expm1())
    of_windows = -(batch.nearness.T * scores + (1 - batch.nearness.T) * against).sum(1)
    losses = (of_tokens * (batch.token_shapes > 0)).sum(-1) + WINDOW_WEIGHT * of_windows
    return (losses * (batch.folds != torch.arange(FOLDS)[:, None])).sum() / BATCH_TOKENS
