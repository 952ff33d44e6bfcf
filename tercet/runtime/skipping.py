"""Running an export whose windows leave the encoder early where they cannot hold a triple."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple

import numpy as np

from tercet.core.batching import text_chunks
from tercet.core.document import Document
from tercet.core.extractor import Extractor, Options
from tercet.core.repeats import Found
from tercet.core.tables import Decoded
from tercet.core.windowing import Window
from tercet.errors import option
from tercet.runtime.audit import Audit, is_checked
from tercet.runtime.graphs import EARLIER_STATES, Inputs, OnnxBackend

logger = logging.getLogger(__name__)

# Windows go through the stages this many tokens at a time, which bounds the states that are held.
GROUP_TOKENS = 32768
_NOTHING = Decoded(np.empty((0, 4), int), np.empty((0, 8), int), np.empty(0))

# For windows on their way, by `id`: the states `(tokens, size)` that the last stage gave.
States = dict[int, np.ndarray]


class Exit(NamedTuple):
    probe: Any
    # (relations,): a window leaves if it scores below all of them
    cuts: np.ndarray
    # The probes whose scores are averaged.
    folds: slice = slice(None)

    def leaving(self, states: np.ndarray, token_shapes: np.ndarray) -> list[bool]:
        [scores] = self.probe.run(None, {"states": states, "token_shapes": token_shapes})
        return (scores[:, self.folds].mean(1) < self.cuts).all(1).tolist()


class SkippingExtractor(Extractor):
    """A window that has left gives no entities either. Below `threshold`, to which the exits were
    fitted, none leaves. `share` of the sample's windows held a triple."""

    backend: OnnxBackend

    def __init__(
        self,
        backend: OnnxBackend,
        tokenizer: Any,
        config: Any,
        pad_token_id: int | None,
        exits: Sequence[Exit],
        threshold: float,
        share: float,
    ) -> None:
        super().__init__(backend, tokenizer, config, pad_token_id)
        self.exits, self._threshold = exits, threshold
        self.audit = Audit(share, len(config.relations))

    def sweep(
        self, texts: Iterable[str], options: Options, thresholds: Sequence[float]
    ) -> Iterator[tuple[Document, ...]]:
        """A run for each threshold, so that `evaluate` scores what `predict` would give."""
        run = super().sweep
        for chunk in text_chunks(texts):
            if self.counts["audits failed"] and not self.audit.has_failed:  # In another worker.
                self.audit.has_failed = True
                self.repeats.clear()
            runs = [[each for [each] in run(chunk, options, [least])] for least in thresholds]
            yield from zip(*runs, strict=True)

    def remarks(self, counts: Counter[str] | None = None) -> list[str]:
        counts = self.counts if counts is None else counts
        if not counts["audits failed"]:
            return []
        return [
            "This export was fitted to other text: skipping was stopped, since "
            f"{counts['lost in an audit']:,} of {counts['found in an audit']:,} windows with a "
            "triple would have been skipped. Texts that were read before that may lack triples. "
            f"Export the model again with a sample of these texts as {option('corpus')}, or "
            "without one, and run it again."
        ]

    def _read(
        self, windows: list[Window], threshold: float, batch_size: int | None
    ) -> Iterator[Found]:
        audit = self.audit
        if audit.has_failed or threshold < self._threshold:
            yield from super()._read(windows, threshold, batch_size)
            return
        left: list[Window] = []
        checked: set[int] = set()
        held: set[tuple[int, int]] = set()
        for group in _groups(windows):
            states = self._states_of_the_rest(group, left, checked)
            rest = [window for window in group if id(window) in states]
            for batch in self.batches(rest, batch_size):
                found = self.backend.finish(self._resumed(batch, states), threshold)
                held |= _relations_held((batch, found))
                yield batch, found
        self.counts.update({"windows": len(windows), "windows skipped": len(left)})
        kept = self._tally(row for row in held if row[0] not in checked)
        caught = [row for row in held if row[0] in checked]
        audit.watch(len(windows), int(kept[-1]))
        if caught and not audit.in_doubt:
            # The checked windows that raise a doubt were sought out, so they are no evidence.
            audit.in_doubt, caught = True, []
        if audit.in_doubt:
            skipped = list(super()._read(left, threshold, batch_size))
            audit.weigh(kept, self._tally(chain(caught, *map(_relations_held, skipped))))
            # Until it has, these are dropped: a result must not depend on the texts beside it.
            if audit.has_failed:
                self._report_failure()
                self.repeats.clear()
                yield from skipped
                return
        yield left, _NOTHING  # So that their repeats need no probe either.

    def _states_of_the_rest(
        self, windows: list[Window], left: list[Window], checked: set[int]
    ) -> States:
        """Adds the windows that leave to `left`, or to `checked` if they go on all the same."""
        states: States = {}
        for stage, exit_ in enumerate(self.exits):
            going_on = []
            for batch in self.batches(windows):
                leaving = exit_.leaving(*self.advance(stage, batch, states))
                for window, leaves in zip(batch, leaving, strict=True):
                    if leaves and not is_checked(window):
                        left.append(window)
                        del states[id(window)]
                    else:
                        going_on.append(window)
                        checked.update([id(window)] * leaves)
            windows = going_on
        return states

    def advance(
        self, stage: int, batch: list[Window], states: States
    ) -> tuple[np.ndarray, np.ndarray]:
        """Takes `states` through a stage. Also returns the batch's, and its tokens' shapes."""
        inputs = self._resumed(batch, states)
        after = self.backend.advance(stage, inputs)
        for window, own in zip(batch, after, strict=True):
            states[id(window)] = own[: len(window.input_ids)]
        return after, inputs["token_shapes"]

    def _resumed(self, batch: list[Window], states: States) -> Inputs:
        """The inputs of the next stage."""
        inputs = self.batch(batch)
        if id(batch[0]) in states:
            size = states[id(batch[0])].shape[1]
            padded = np.zeros((*inputs["input_ids"].shape, size), np.float32)
            for row, window in zip(padded, batch, strict=True):
                row[: len(window.input_ids)] = states[id(window)]
            inputs[EARLIER_STATES] = padded
        return inputs

    def _tally(self, held: Iterable[tuple[int, int]]) -> np.ndarray:
        """The windows with each relation, and last those with any."""
        windows, relations = np.array(list(held), np.int64).reshape(-1, 2).T
        counts = np.bincount(relations, minlength=len(self.config.relations))
        return np.append(counts, len(set(windows)))

    def _report_failure(self) -> None:
        lost, kept = int(self.audit.lost[-1]), int(self.audit.kept[-1])
        self.counts["audits failed"] += 1
        self.counts.update({"lost in an audit": lost, "found in an audit": lost + kept})
        logger.warning("%s", *self.remarks())


def _groups(windows: list[Window]) -> Iterator[list[Window]]:
    """By length, so that what is left of a group still fills batches with little padding."""
    windows = sorted(windows, key=lambda window: len(window.input_ids))
    ends = accumulate(len(window.input_ids) for window in windows)
    return (list(group) for _, group in groupby(windows, lambda _: next(ends) // GROUP_TOKENS))


def _relations_held(result: Found) -> set[tuple[int, int]]:
    """Rows of a window's `id` and a relation."""
    batch, found = result
    return {(id(batch[row]), relation) for row, relation in found.triples[:, [0, -1]].tolist()}
