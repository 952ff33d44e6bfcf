"""What a model finds in a sample of a corpus, which is all that skipping learns from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from tercet.core.batching import text_chunks
from tercet.core.extractor import Extractor
from tercet.core.repeats import of_one_window
from tercet.core.tables import Decoded
from tercet.core.windowing import Window

# The sample's documents are dealt into so many parts. Each tests what was learnt from the rest.
FOLDS = 4
# Scores from this share of the threshold up show which windows came near to a triple.
LEAST_SHARE = 0.003
# The nearness of a window whose entities merely have a relation's types.
FITTING_TYPES = 0.03
# For a relation with fewer triples, so many of the windows nearest to one stand in for them.
FEWEST_NEAR = 50
# Of the first tokens every window is kept, and after them only those that are this near.
FIRST_TOKENS, NEAR = 150_000, 0.35
# These bound the memory and the time.
MOST_TOKENS_KEPT, MOST_TOKENS_READ = 250_000, 2_000_000


@dataclass(frozen=True)
class Answer:
    window: Window
    fold: int
    # Whether it was kept whatever the model found in it.
    is_typical: bool
    # Rows of first token, last token and type.
    entities: list[list[int]]
    # (relations,): its triples at the model's threshold
    triples: np.ndarray
    # (relations,): 1 with a triple, or else the root of its best score's share of the threshold
    nearness: np.ndarray
    # (tokens, 2 * relations + types): each token's nearness as a subject and as an object of each
    # relation, then whether it is in an entity of each type
    roles: np.ndarray


def read_sample(extractor: Extractor, texts: Sequence[str]) -> list[Answer]:
    """`texts` are in random order. Text `i` is in fold `i % FOLDS`."""
    answers, read, kept = [], 0, 0
    for windows in _distinct_windows(extractor, texts):
        for answer in answers_for(extractor, windows, is_typical=read < FIRST_TOKENS):
            read += (tokens := len(answer.window.input_ids))
            if answer.is_typical or answer.nearness.max() >= NEAR:
                answers.append(answer)
                kept += tokens
        if read >= MOST_TOKENS_READ or kept >= MOST_TOKENS_KEPT:
            break
    return answers


def _distinct_windows(
    extractor: Extractor, texts: Iterable[str]
) -> Iterator[list[tuple[Window, int]]]:
    """Some at a time, with their folds. Each comes once, so that none is in two folds."""
    seen: set[bytes] = set()
    first = 0
    for chunk in text_chunks(texts, 50_000):
        windows = {window.digest(): window for window in extractor.windower(chunk)}
        yield [(w, (first + w.text_index) % FOLDS) for key, w in windows.items() if key not in seen]
        seen.update(windows)
        first += len(chunk)


def answers_for(
    extractor: Extractor, windows: Sequence[tuple[Window, int]], is_typical: bool = False
) -> Iterator[Answer]:
    """Takes windows with their folds."""
    folds = {id(window): fold for window, fold in windows}
    for batch in extractor.batches([window for window, _ in windows]):
        found = extractor.backend(extractor.batch(batch), LEAST_SHARE * extractor.config.threshold)
        for row, window in enumerate(batch):
            own = of_one_window(found, row)
            yield _answer(extractor.config, window, folds[id(window)], own, is_typical)


def _answer(config: Any, window: Window, fold: int, found: Decoded, is_typical: bool) -> Answer:
    relations, types = len(config.relations), [None, *config.entity_types]
    roles = np.zeros((len(window.input_ids), 2 * relations + len(types)), np.float16)
    nearness = np.zeros(relations)

    def mark(subject: Sequence[int], object_: Sequence[int], relation: int, value: float) -> None:
        nearness[relation] = max(nearness[relation], value)
        for column, (first, last, _) in enumerate((subject, object_), start=2 * relation):
            part = roles[first : last + 1, column]
            np.maximum(part, value, out=part)

    entities = found.entities[:, 1:].tolist()
    for first, last, kind in entities:
        roles[first : last + 1, 2 * relations + kind] = 1
    # A relation that the sample hardly holds has little else to show where it could be.
    for subject, object_ in permutations(entities, 2):
        pair = [types[subject[2]], types[object_[2]]]
        for relation, name in enumerate(config.relations):
            if pair in config.type_pairs.get(name, ()):
                mark(subject, object_, relation, FITTING_TYPES)
    is_kept = found.scores >= config.threshold
    shares = np.where(is_kept, 1, found.scores / max(config.threshold, 1e-6)) ** 0.5
    for row, share in zip(found.triples[:, 1:].tolist(), shares.tolist(), strict=True):
        mark(row[:3], row[3:6], row[6], share)
    triples = np.bincount(np.unique(found.triples[is_kept], axis=0)[:, -1], minlength=relations)
    return Answer(window, fold, is_typical, entities, triples, nearness, roles)
