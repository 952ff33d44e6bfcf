"""More windows for probes to learn from, since few of a sample's come near to a triple.

Other names keep a probe from learning a triple by its names, and splices give new pairs of them.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tercet.core.shapes import LOWER
from tercet.core.windowing import Window, Windower
from tercet.exporting.answers import FOLDS, Answer

# For each fold.
MOST_TOKENS = 32_000
# A splice is made within this part of each window.
SPLICE_BETWEEN = (0.3, 0.8)
# The share of names that start with any word, as "Marsh" and "Context" do.
MADE_UP = 0.3


def variations(answers: Sequence[Answer], windower: Windower) -> Iterator[tuple[Window, int]]:
    """Each is made of one fold's windows, and belongs to that fold. As many as the sample has."""
    random = np.random.default_rng(0)
    for fold in range(FOLDS):
        own = [answer for answer in answers if answer.fold == fold]
        names = _Names(own, random)
        nearness = np.array([answer.nearness.max() for answer in own])
        odds = nearness * (1.3 - nearness)  # Borderline windows teach most.
        pairs = random.choice(len(own), (len(own), 2), p=odds / odds.sum())
        made = 0
        for number, pair in enumerate(pairs):
            tokens, other = (names.swapped(own[at]) for at in pair)
            if number % 2:
                end, start = (
                    int(t.shape[1] * random.uniform(*SPLICE_BETWEEN)) for t in (tokens, other)
                )
                tokens = np.concatenate([tokens[:, :end], other[:, start:]], axis=1)
            yield from ((window, fold) for window in windower.slide(tokens)[:1])
            if (made := made + tokens.shape[1]) > MOST_TOKENS:
                break


def _tokens(window: Window) -> np.ndarray:
    return np.stack([window.input_ids, window.token_shapes, window.starts, window.ends])


class _Names:
    def __init__(self, answers: Sequence[Answer], random: np.random.Generator) -> None:
        distinct: dict[int, dict[bytes, np.ndarray]] = {}
        for answer in answers:
            for first, last, kind in answer.entities:
                name = _tokens(answer.window)[:, first : last + 1]
                distinct.setdefault(kind, {})[name[0].tobytes()] = name
        self._of_type = {kind: list(names.values()) for kind, names in distinct.items()}
        words = [a.window.input_ids[a.window.token_shapes == 4 * LOWER] for a in answers]
        self._words, self._random = np.unique(np.concatenate(words)), random

    def swapped(self, answer: Answer) -> np.ndarray:
        """The tokens of the window's own text, with another name of its type for each entity."""
        tokens, parts = _tokens(answer.window), []
        at, end = np.flatnonzero(answer.window.token_shapes)[[0, -1]]
        for first, last, kind in sorted(answer.entities):
            if first >= at:
                parts += [tokens[:, at:first], self._any(kind)]
                at = last + 1
        return np.concatenate([*parts, tokens[:, at : end + 1]], axis=1)

    def _any(self, kind: int) -> np.ndarray:
        names = self._of_type[kind]
        name = names[self._random.integers(len(names))].copy()
        if len(self._words) and self._random.random() < MADE_UP:
            name[0, 0] = self._random.choice(self._words)
        return name
