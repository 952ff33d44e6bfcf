"""The labels, window and capacity that suit a set of annotated documents."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tercet.core.alignment import Aligner, TokenEdges, cluster_spans
from tercet.core.document import Document, Triple
from tercet.core.layout import block_starts
from tercet.core.windowing import Windower
from tercet.errors import option
from tercet.modeling.encoders import longest_window
from tercet.training.examples.spelling import (
    learn_abbreviations,
    learn_marked_words,
    learn_word_cuts,
    takes_whole_tokens,
)
from tercet.training.examples.tokens import TokenCache

WINDOW_SIZES = (64, 96, 128, 192, 256, 384, 512)
# Finer tokens are stranger to the encoder, so they must save this share of the triples.
FINE_TOKENS_GAIN = 0.003
# A model that seldom saw two sentences together invents triples between them. So texts are split
# if at most this share has several sentences, and splitting cuts at most this share of triples.
MOST_SEVERAL, MOST_CUT = 0.1, 0.01
# Coreference is learnt if at least this share of the texts has a cluster of several mentions.
FEWEST_COREFERENT = 0.25
# Room in a window for the further candidates of its facts, which merging then drops.
FURTHER_SPAN_PAIRS = 48


def count_labels(documents: Sequence[Document]) -> tuple[dict[str, int], dict[str, int]]:
    """The counts of relations and of entity types, in the order of their names."""
    relations = Counter(triple.relation for d in documents for triple in d.triples)
    types = Counter(entity.type for d in documents for entity in d.entities if entity.type)
    return dict(sorted(relations.items())), dict(sorted(types.items()))


def triple_extents(documents: Sequence[Document], tokens: Sequence[np.ndarray]) -> list[int | None]:
    """The tokens that each triple spans at its closest, or None where it is off token edges."""
    extents: list[int | None] = []
    for document, (_, _, starts, ends) in zip(documents, tokens, strict=True):
        edges = TokenEdges(starts, ends, range(len(starts)))
        for triple in document.triples:
            subjects, objects = edges.spans(triple.subject), sorted(edges.spans(triple.object))
            widths = (
                max(s[1], o[1]) - min(s[0], o[0]) + 1
                for s in subjects
                for after in [bisect(objects, s)]
                for o in objects[max(after - 1, 0) : after + 1]
            )
            extents.append(min(widths, default=None))
    return extents


def _needs_fine_tokens(
    documents: Sequence[Document], tokenizer: Any, read_layout: bool, cache: TokenCache
) -> bool:
    def off_edges(fine: bool) -> int:
        windower = Windower(tokenizer, 64, fine_tokens=fine, read_layout=read_layout)
        return triple_extents(documents, cache(windower, documents)).count(None)

    enough = FINE_TOKENS_GAIN * sum(len(document.triples) for document in documents)
    plain = off_edges(False)
    return plain > enough and plain - off_edges(True) > enough


def _splitting(
    documents: Sequence[Document], breaks: Callable[[str], list[int]]
) -> tuple[float, float]:
    """The share of the texts that `breaks` would split, and of the triples that it would cut."""
    several = cut = 0
    for document in documents:
        if starts := breaks(document.text):
            several += starts[0] < len(document.text.rstrip())
            cut += sum(_crosses(triple, starts) for triple in document.triples)
    triples = sum(len(document.triples) for document in documents)
    return several / len(documents), cut / max(triples, 1)


def _crosses(triple: Triple, starts: Sequence[int]) -> bool:
    subject, object_ = triple.subject, triple.object
    first, last = min(subject.start, object_.start), max(subject.end, object_.end) - 1
    return bisect(starts, first) != bisect(starts, last)


def _check_context(documents: Sequence[Document], windower: Windower) -> None:
    if not windower.split_sentences:
        raise ValueError("context_tokens are read around a sentence, so they need split_sentences")
    if _splitting(documents, windower.breaks)[0] <= MOST_SEVERAL:
        raise ValueError(
            "context_tokens need training texts of several sentences, and these have one each. "
            f"DyGIE's are read whole with {option('format', 'dygie-documents')}"
        )


def _has_coreference(documents: Sequence[Document]) -> bool:
    linked = sum(any(len(p) > 1 for p in cluster_spans(d).values()) for d in documents)
    return linked >= FEWEST_COREFERENT * len(documents)


def _window_size(documents: Sequence[Document], tokens: Sequence[np.ndarray]) -> int:
    """The smallest window that surely holds 99.9% of the triples, and 95% of the texts whole.

    A model does best on windows like the texts that it was trained on, so more is not better.
    """
    lengths = [table.shape[1] for table in tokens]
    of_text = np.repeat(lengths, [len(document.triples) for document in documents])
    needs = [
        min(length, 2 * (extent or 0) + 4)
        for length, extent in zip(of_text, triple_extents(documents, tokens), strict=True)
    ]
    wanted = max(np.quantile(needs, 0.999), np.quantile(lengths, 0.95)) + 2
    return next((size for size in WINDOW_SIZES if size >= wanted), WINDOW_SIZES[-1])


def config_for(
    documents: Sequence[Document],
    config_class: Any,
    encoder_config: Any,
    tokenizer: Any,
    options: dict[str, Any],
    cache: TokenCache | None = None,
) -> Any:
    """A config for these documents. What `options` does not fix is sized from them."""
    cache = cache or TokenCache()
    relations, entity_types = count_labels(documents)
    pairs: dict[str, set[tuple[str | None, str | None]]] = {}
    for triple in (t for document in documents for t in document.triples if entity_types):
        pairs.setdefault(triple.relation, set()).add((triple.subject.type, triple.object.type))
    config = config_class(
        encoder_config=encoder_config,
        relations=list(relations),
        entity_types=list(entity_types),
        type_pairs={name: sorted(map(list, seen), key=str) for name, seen in sorted(pairs.items())},
        marked_words=learn_marked_words(documents),
        word_cuts=learn_word_cuts(documents),
        **dict.fromkeys((*config_class.on_when_new, "split_sentences", "doubt_unseen_types"), True)
        | {"abbreviations": learn_abbreviations(documents)}
        | options,
    )
    if "whole_tokens" not in options:
        config.whole_tokens = config.clean_names and takes_whole_tokens(documents)
    if "fine_tokens" not in options:
        config.fine_tokens = _needs_fine_tokens(documents, tokenizer, config.read_layout, cache)
    windower = Windower.for_model(tokenizer, config)
    if config.context_tokens:
        _check_context(documents, windower)
    elif "split_sentences" not in options:
        several, cut = _splitting(documents, windower.breaks)
        windower.split_sentences = several <= MOST_SEVERAL and cut <= MOST_CUT
    if "coreference" not in options:
        config.coreference = not windower.split_sentences and _has_coreference(documents)
    if "split_blocks" not in options and config.read_layout and not config.coreference:
        windower.split_blocks = _splitting(documents, block_starts)[1] <= MOST_CUT
    config.split_sentences, config.split_blocks = windower.split_sentences, windower.split_blocks
    tokens = cache(windower, documents)
    limit = longest_window(encoder_config)
    if "window_size" not in options:
        windower.window_size = config.window_size = min(_window_size(documents, tokens), limit)
    elif config.window_size > limit:
        raise ValueError(f"window_size {config.window_size} is past the encoder's {limit}")

    align = Aligner(config.relations, config.entity_types, config.coreference)
    counts = [
        len(labels.sources)
        for document, table in zip(documents, tokens, strict=True)
        for labels in align(document, windower.cut(document.text, table))
    ]
    most = max(counts, default=0)
    if config.coreference:
        most += FURTHER_SPAN_PAIRS
    elif config.read_layout and not config.split_sentences:
        # Longer texts will fill the window: allow for twice the usual density of triples.
        density = sum(len(d.triples) for d in documents) / max(sum(t.shape[1] for t in tokens), 1)
        most = max(most, round(2 * density * config.window_size))
    config.update(config_class.sized_for(most) | options)
    return config
