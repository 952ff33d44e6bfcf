"""One optimiser step, the same however it is split over processes and accumulation."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from tercet.modeling.collator import TripleCollator
from tercet.training.examples.augmentation import Augmenter
from tercet.training.examples.passage import Example
from tercet.training.loop.adversary import Adversary
from tercet.training.loop.cpu_kernels import CPUKernels
from tercet.training.recipe import Recipe


def make_optimizer(model: Any, recipe: Recipe) -> torch.optim.AdamW:
    assert recipe.label_rate_factor is not None
    # A label's own weights learn only in the steps that hold it, so a rare one needs longer strides
    # than the layers that all labels share can bear.
    of_labels = {f"{module}.weight" for module in model.label_rows()}
    groups: dict[tuple[bool, float | None, bool], list[Tensor]] = {}
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            in_encoder = name.startswith("encoder.")
            factor = recipe.label_rate_factor if name in of_labels else 1.0
            rate = recipe.learning_rate if in_encoder else factor * recipe.head_learning_rate
            decays = weight.ndim > 1 and not name.endswith("bias")
            groups.setdefault((in_encoder, rate, decays), []).append(weight)
    return torch.optim.AdamW(
        [
            {"params": weights, "peak_lr": rate, "weight_decay": recipe.weight_decay * decays}
            for (_, rate, decays), weights in groups.items()
        ],
        fused=True,
    )


class Stepper:
    """A step depends only on the weights, the optimiser's state and the step's number, which is
    what lets a run resume exactly."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        examples: Sequence[Example],
        recipe: Recipe,
        accelerator: Accelerator,
        augment: Augmenter | None = None,
    ) -> None:
        assert recipe.batch_size and recipe.epochs
        if recipe.freeze_embeddings:
            model.get_input_embeddings().requires_grad_(False)
        self._kernels = CPUKernels if accelerator.device.type == "cpu" else nullcontext
        if recipe.gradient_checkpointing:
            # The second pass must drop what the first did.
            model.encoder.gradient_checkpointing_enable(
                {"use_reentrant": False, "context_fn": lambda: (nullcontext(), self._kernels())}
            )
        model.to(accelerator.device).train()
        self.optimizer = make_optimizer(model, recipe)
        self._model, self._optimizer = accelerator.prepare(model, self.optimizer)
        self._examples, self._recipe, self._accelerator = examples, recipe, accelerator
        self._encoder, self._augment = model.encoder, augment
        self._collate = TripleCollator(tokenizer.pad_token_id)
        self.step_size = (
            recipe.batch_size * recipe.gradient_accumulation * accelerator.num_processes
        )
        self.steps_per_epoch = math.ceil(len(examples) / self.step_size)
        self.total_steps = self.steps_per_epoch * recipe.epochs

    def rate_share(self, step: int) -> float:
        """A linear warm-up, then a linear fall to zero or a fixed decay each epoch."""
        warmup = self._recipe.warmup * self.total_steps
        if step + 1 < warmup:
            return (step + 1) / warmup
        if self._recipe.epoch_decay is not None:
            return (1 - self._recipe.epoch_decay) ** (step // self.steps_per_epoch)
        return min((self.total_steps - step) / max(self.total_steps - warmup, 1), 1.0)

    def __call__(self, step: int, positions: list[int]) -> float:
        """Train on the examples at `positions`; return their mean loss."""
        accelerator, total = self._accelerator, self._gradients(step, positions)
        norm = accelerator.clip_grad_norm_(self._model.parameters(), self._recipe.max_grad_norm)
        mean_loss, norm = torch.stack([accelerator.reduce(total, "sum"), norm]).tolist()
        # With fp16, an overflow of the gradient is routine: the scaler skips that step.
        if not math.isfinite(mean_loss) or (not math.isfinite(norm) and accelerator.scaler is None):
            raise FloatingPointError("the loss or its gradient is not finite")
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self.rate_share(step)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return mean_loss

    def rehearse(self, positions: list[int]) -> None:
        """Nearly all the work of a step, with nothing learnt."""
        self._gradients(0, positions).item()  # That waits for a GPU.
        self.optimizer.zero_grad()

    def _gradients(self, step: int, positions: list[int]) -> Tensor:
        """Leave them in the weights; return this process's part of the loss."""
        accelerator, recipe = self._accelerator, self._recipe
        seeds = np.random.SeedSequence([recipe.seed, step, accelerator.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        if self._augment:
            examples = self._augment(positions, f"{recipe.seed} {step}")
        else:
            examples = [self._examples[position] for position in positions]
        own = np.arange(accelerator.process_index, len(examples), accelerator.num_processes)
        parts = [part.tolist() for part in np.array_split(own, recipe.gradient_accumulation)]
        # A process with no example must still take part in the averaging of gradients.
        parts = [part for part in parts if part] or [[]]
        total = torch.zeros((), device=accelerator.device)
        for number, part in enumerate(parts, start=1):
            batch = self._batch([examples[i] for i in part or [0]])
            # A joined example's loss is that of all the windows in it.
            weight, is_last = len(part) / len(positions), number == len(parts)
            if recipe.adversarial:
                with Adversary(recipe.adversarial).attached(self._encoder):
                    total += self._pass(batch, weight / 2, is_last=False)
                    total += self._pass(batch, weight / 2, is_last)
            else:
                total += self._pass(batch, weight, is_last)
        return total

    def _pass(self, batch: dict[str, Tensor], weight: float, is_last: bool) -> Tensor:
        """Forward and backward. The processes share their gradients only in a step's last pass."""
        with nullcontext() if is_last else self._accelerator.no_sync(self._model):
            with self._kernels():
                loss: Tensor = self._model(**batch).loss
            loss = loss * weight
            self._accelerator.backward(loss * self._accelerator.num_processes)
        return loss.detach()

    def _batch(self, examples: list[Example]) -> dict[str, Tensor]:
        batch = self._collate(examples)
        return {name: value.to(self._accelerator.device) for name, value in batch.items()}
