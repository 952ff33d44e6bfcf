"""Fresh copies of training windows, typed in other ways and with other names.

Line wraps, curly quotes and Markdown need no copies: `read_layout` takes them out of any text.
"""

import random
from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from tercet.core.alignment import TokenEdges
from tercet.core.clusters import spelling
from tercet.core.document import Span
from tercet.core.names import NameCleaner, has_attached_stop, is_tokenised
from tercet.core.windowing import NO_CONTEXT, Windower
from tercet.training.examples.denials import Denier
from tercet.training.examples.detokenising import attached_punctuation
from tercet.training.examples.passage import Example, Passage, example_of

# The chances of: attaching a tokenised text's punctuation, dropping a final stop, swapping a name.
ATTACH, DROP_STOP, SWAP = 0.6, 0.15, 0.3
# Swaps make up for few examples, but hide what a name tells, as that it is a country's. So past
# this many facts their chance falls in proportion.
FEW_FACTS = 1500
# The chance that a step's windows are joined, and the most in one, by `split_sentences`. Without
# it, a model meets several texts in a window all the time, and not only where a break is missed.
JOIN = {True: (0.2, 2), False: (0.4, 4)}
# The chance that each window of a step runs into one of the shortest, as into a heading.
HEADING, SHORTEST = 0.25, 0.2
# The chance that a window loses its context, as a text of one sentence has none.
ALONE = 0.1
# The denials added to a step for each of its windows, and the most made of one window in an epoch.
DENIALS, MOST_DENIALS = 0.15, 0.5
# For each denial, this many windows get one beside their facts, so that its words tell nothing.
BESIDE = 3


def _kinds(passage: Passage, by_type: bool) -> dict[int, Hashable]:
    """What each name can be swapped with: one of its type that has the same roles in its own text.

    By its type alone, as older runs have it, a swap makes false facts: "Ohio contains France".
    """
    roles: dict[int, list[Hashable]] = {}
    for subject, object_, relation, _ in passage.triples:
        roles.setdefault(subject, []).append((relation, "subject"))
        roles.setdefault(object_, []).append((relation, "object"))
    types = {index: kind for index, kind in enumerate(passage.types) if kind}
    kinds: dict[int, Hashable] = {
        i: (types.get(i) or roles[i][0]) if by_type else (types.get(i), frozenset(roles.get(i, ())))
        for i in roles | types
    }
    # A swap would part a name from its short forms, so a cluster with several stays as it is.
    clusters = passage.clusters
    spellings = Counter(
        t for t, _ in set(zip(clusters, map(spelling, passage.names), strict=False))
    )
    return {i: kind for i, kind in kinds.items() if not clusters or spellings[clusters[i]] == 1}


class Augmenter:
    def __init__(
        self,
        passages: Sequence[Passage],
        examples: Sequence[Example],
        tokenizer: Any,
        config: Any,
        is_older: bool = False,
    ) -> None:
        self._is_older = is_older
        self._passages, self._examples, self._config = passages, examples, config
        self._windower = Windower.for_model(tokenizer, config)
        self._cleaner = NameCleaner.for_model(config)
        names: dict[Hashable, dict[str, None]] = {}
        for passage in passages:
            typed = self._cleaned(self._attached(passage))
            for index, kind in _kinds(typed, is_older).items():
                names.setdefault(kind, {})[typed.text[slice(*typed.spans[index])]] = None
        facts = sum(passage.facts for passage in passages)
        self._swap = SWAP * FEW_FACTS / max(facts, FEW_FACTS)
        by_length = sorted(range(len(examples)), key=lambda position: examples[position]["length"])
        self._shortest = by_length[: 1 + int(SHORTEST * len(by_length))]
        self._names = {kind: list(found) for kind, found in names.items()}
        is_word = cache(lambda word: len(tokenizer.tokenize(f" {word}")) == 1)
        self._denier = Denier(passages, config.relations, is_word)
        sources = [] if is_older or config.coreference else by_length
        self._deniable = [p for p in sources if self._denier.can_reword(passages[p])]
        self._denials = min(DENIALS, MOST_DENIALS * len(self._deniable) / len(passages))

    def __call__(self, positions: Sequence[int], seed: str) -> list[Example]:
        """The examples of one step: a function of its arguments alone, on any process."""
        chance = random.Random(seed)
        if self._config.coreference:  # Whole documents, which fill their windows already.
            return [example for p in positions for example in self._group([p], chance)]
        share, most = JOIN[self._windower.split_sentences]
        size = chance.randint(2, most) if chance.random() < share else 1
        headed = size == 1 and chance.random() < HEADING
        # Neighbours in length, which keeps the padding small.
        start = chance.randrange(len(self._shortest))
        examples = []
        for first in range(0, len(positions), size):
            heading = self._shortest[max(start - first, 0)] if headed else None
            examples += self._group(positions[first : first + size], chance, heading)
        if self._deniable:
            examples += self._denied(len(positions), max(e["length"] for e in examples), chance)
        return examples

    def _denied(self, windows: int, longest: int, chance: random.Random) -> Iterator[Example]:
        # Longer ones would pad the whole step.
        fitting = bisect(self._deniable, longest, key=lambda p: self._examples[p]["length"])
        for _ in range(int(self._denials * windows + chance.random()) if fitting else 0):
            source = self._passages[self._deniable[chance.randrange(fitting)]]
            varied = self._varied(source, chance.random() < ATTACH, chance)
            denied = self._denier.denied(varied, chance)
            if denied and (example := self._encoded(denied)):
                yield example

    def _group(
        self, positions: Sequence[int], chance: random.Random, heading: int | None = None
    ) -> list[Example]:
        """One example of them all if that can be; else of each half, or the original."""
        attach = chance.random() < ATTACH
        joined = [*positions] if heading is None else [heading, *positions]
        chance.shuffle(joined)
        first, *others = (self._varied(self._passages[p], attach, chance) for p in joined)
        passage = sum(others, first)
        if (not others or self._has_room(passage)) and (example := self._encoded(passage)):
            return [example]
        if len(positions) == 1:
            return [self._examples[positions[0]]]
        half = len(positions) // 2
        return self._group(positions[:half], chance) + self._group(positions[half:], chance)

    def _has_room(self, passage: Passage) -> bool:
        """Whether the model, as it is sized, can give this many triples for one window."""
        needed = self._config.sized_for(passage.facts)
        return all(getattr(self._config, name) >= size for name, size in needed.items())

    def _varied(self, passage: Passage, attach: bool, chance: random.Random) -> Passage:
        passage = self._swapped(passage, chance)
        if self._config.context_tokens and chance.random() < ALONE:
            passage = replace(passage, context=NO_CONTEXT)
        passage = self._cleaned(self._attached(passage) if attach else passage)
        if passage.triples and self._deniable and chance.random() < BESIDE * self._denials:
            passage = self._denier.beside(passage, chance)
        text = passage.text
        if text.endswith((".", "。")) and chance.random() < DROP_STOP:
            end = len(text[:-1].rstrip())
            if end and all(span[1] <= end for span in passage.spans):
                passage = replace(passage, text=text[:end])
        return passage

    @staticmethod
    def _attached(passage: Passage) -> Passage:
        tokenised = is_tokenised(passage.text)
        return passage.edited(attached_punctuation(passage.text)) if tokenised else passage

    def _cleaned(self, passage: Passage) -> Passage:
        """With its names as prediction would trim them. Where prediction puts an attached stop
        back by rule, the model need not learn when to."""
        if not self._cleaner.trims:
            return passage
        text = passage.text
        spans = [self._cleaner.trim(text, span) for span in passage.spans]
        if is_tokenised(text):
            spans = [
                new
                if self._config.whole_tokens
                and text[new[1] : old[1]] == "."
                and has_attached_stop(text, new[1])
                else old
                for old, new in zip(passage.spans, spans, strict=True)
            ]
        return replace(passage, spans=spans)

    def _swapped(self, passage: Passage, chance: random.Random) -> Passage:
        """A name changes at all of its mentions or at none, and never where it overlaps another."""
        text, spans = passage.text, passage.spans
        mentions: dict[str, list[Span]] = {}
        # A cluster's name in a title or at the start of a sentence differs only in its case.
        key = spelling if passage.clusters else str
        for span in spans:
            mentions.setdefault(key(text[slice(*span)]), []).append(span)
        taken, edits = set(mentions), []
        for index, kind in _kinds(passage, self._is_older).items():
            own = mentions.pop(key(text[slice(*spans[index])]), [])
            if not own or chance.random() >= self._swap:
                continue
            new = chance.choice(self._names[kind])
            overlaps = sum(a < d and c < b for a, b in own for c, d in spans) > len(own)
            if key(new) not in taken and not overlaps:
                taken.add(key(new))
                edits += [(start, end, new) for start, end in own]
        return passage.edited(sorted(edits))

    def _encoded(self, passage: Passage) -> Example | None:
        """None if it needs more than one window, or a label would be lost."""
        [tokens] = self._windower.tokenize_as_is([passage.text])
        windows = self._windower.slide(tokens, context=passage.context)
        if len(windows) != 1:
            return None
        edges = TokenEdges(windows[0].starts, windows[0].ends, windows[0].usable)
        spans = [(edges.first_at.get(a, -1), edges.last_at.get(b, -1)) for a, b in passage.spans]
        if len(set(spans)) < len(spans) or any(-1 in span for span in spans):
            return None
        entities = [(*span, kind) for span, kind in zip(spans, passage.types, strict=True)]
        triples = [(*spans[s], *spans[o], relation, f) for s, o, relation, f in passage.triples]
        example = example_of(windows[0], entities, triples)
        return example | passage.entity_clusters() if self._config.coreference else example
