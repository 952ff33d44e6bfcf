"""The epochs of a run: steps, validation, the best weights and checkpoints."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from accelerate import Accelerator
from torch import Tensor
from tqdm.auto import tqdm

from tercet.data.annotations import counted
from tercet.errors import TercetError
from tercet.training.loop.batches import plan_epoch
from tercet.training.loop.checkpoints import Checkpoint, Progress
from tercet.training.loop.stepping import Stepper
from tercet.training.loop.validation import Validator

logger = logging.getLogger(__name__)

# A long epoch is also saved this often.
CHECKPOINT_SECONDS = 600.0
# With little data or a GPU, writing a checkpoint can take as long as an epoch. One that takes
# longer than this is written only after so many times as long has gone into training.
SLOW_SAVE_SECONDS, TRAINING_PER_SAVE = 0.5, 20
# The time to come is told from rehearsing this many steps, in a run of at least so many.
STEPS_TO_TIME, FEWEST_TO_TIME = 4, 50


class Loop:
    def __init__(
        self,
        model: Any,
        stepper: Stepper,
        validate: Validator,
        checkpoint: Checkpoint,
        accelerator: Accelerator,
    ) -> None:
        self._model, self._stepper, self._validate = model, stepper, validate
        self._checkpoint, self._accelerator, self._gold = checkpoint, accelerator, validate.gold
        self._best: dict[str, Tensor] = {}
        self._progress = Progress()
        self._saved_at, self._save_seconds = time.monotonic(), 0.0

    def resume(self) -> None:
        self._best, self._progress = self._checkpoint.restore(self._model, self._stepper.optimizer)
        if self._progress.scaler and self._accelerator.scaler is not None:
            self._accelerator.scaler.load_state_dict(self._progress.scaler)
        logger.info("Resuming after step %d of %d.", self._progress.step, self._stepper.total_steps)

    def run(self, lengths: Sequence[int], seed: int) -> Progress:
        """Train to the end, and leave the best epoch's weights and threshold in the model."""
        progress, stepper = self._progress, self._stepper
        epochs = stepper.total_steps // stepper.steps_per_epoch
        if stepper.total_steps - progress.step >= FEWEST_TO_TIME:
            with suppress(FloatingPointError):  # The first step will report it.
                self._tell_time(lengths, seed)
        while progress.step < stepper.total_steps:
            epoch, done = divmod(progress.step, stepper.steps_per_epoch)
            with tqdm(
                plan_epoch(lengths, stepper.step_size, seed, epoch)[done:],
                desc=f"Epoch {epoch + 1}/{epochs}",
                initial=done,
                total=stepper.steps_per_epoch,
                leave=False,
                disable=None if self._accelerator.is_main_process else True,
            ) as bar:
                for positions in bar:
                    if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                        self._save()
                    bar.set_postfix(loss=f"{self._step(positions):.3f}", refresh=False)
            self._end_epoch(epoch + 1, epochs)
            if epoch + 1 == epochs or self._is_worth_saving():
                self._save()
        self._model.load_state_dict(self._best, strict=False)
        self._model.config.threshold = progress.history[progress.best_epoch - 1]["threshold"]
        return progress

    def _step(self, positions: list[int]) -> float:
        try:
            loss = self._stepper(self._progress.step, positions)
        except FloatingPointError as error:
            raise TercetError(
                f"training diverged at step {self._progress.step + 1}: {error}. "
                "The last checkpoint is whole; a lower learning rate may help"
            ) from error
        self._progress.step += 1
        self._progress.epoch_loss += loss
        self._accelerator.log({"loss": loss}, step=self._progress.step)
        return loss

    def _tell_time(self, lengths: Sequence[int], seed: int) -> None:
        steps = plan_epoch(lengths, self._stepper.step_size, seed, 0)
        steps.sort(key=lambda positions: sum(lengths[position] for position in positions))
        # From each quarter of them by length, after one that sets things up.
        parts = (int((part + 0.5) * len(steps) / STEPS_TO_TIME) for part in range(STEPS_TO_TIME))
        self._stepper.rehearse(steps[0])
        began = time.monotonic()
        for part in parts:
            self._stepper.rehearse(steps[part])
        left = self._stepper.total_steps - self._progress.step
        minutes = math.ceil(left * (time.monotonic() - began) / STEPS_TO_TIME / 60)
        time_left = counted(minutes, "minute") if minutes < 120 else f"{minutes / 60:.0f} hours"
        logger.info("Training takes about %s, plus validation.", time_left)

    def _end_epoch(self, epoch: int, epochs: int) -> None:
        progress = self._progress
        threshold, scores = self._validate()
        loss, progress.epoch_loss = progress.epoch_loss / self._stepper.steps_per_epoch, 0.0
        progress.history.append(
            {"epoch": epoch, "loss": loss, "f1": scores["f1"], "threshold": threshold}
        )
        if not self._gold.can_tune or scores["f1"] >= progress.best_scores.get("f1", 0.0):
            progress.best_epoch, progress.best_scores = epoch, scores
            self._best = {
                name: weight.detach().to("cpu", copy=True)
                for name, weight in self._model.named_parameters()
                if weight.requires_grad
            }
        rates = {f"validation_{name}": scores[name] for name in ("precision", "recall", "f1")}
        is_agreement = self._gold.source == "teacher"
        self._accelerator.log({"agreement": scores["f1"]} if is_agreement else rates, progress.step)
        described = self._gold.describe(threshold, scores)
        logger.info("Epoch %d/%d: loss %.3f, %s", epoch, epochs, loss, described)

    def _is_worth_saving(self) -> bool:
        trained = time.monotonic() - self._saved_at - self._save_seconds
        return self._save_seconds <= max(SLOW_SAVE_SECONDS, trained / TRAINING_PER_SAVE)

    def _save(self) -> None:
        now = time.monotonic()
        self._progress.seconds += now - self._saved_at
        self._saved_at = now
        if self._accelerator.scaler is not None:
            self._progress.scaler = self._accelerator.scaler.state_dict()
        if self._accelerator.is_main_process:
            self._checkpoint.save(self._model, self._stepper.optimizer, self._best, self._progress)
        self._save_seconds = time.monotonic() - now
