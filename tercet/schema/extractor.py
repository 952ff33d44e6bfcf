"""A schema as a model: stock models find the mentions, and entailment judges each pair."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, product
from typing import Any

import numpy as np

from tercet.core.batching import text_chunks
from tercet.core.document import Document, Entity, Triple
from tercet.core.extractor import Extractor, Options
from tercet.core.layout import plain_text
from tercet.data.annotations import counted
from tercet.data.corpus.pieces import passage_spans, sentence_spans
from tercet.schema.anaphora import anaphors
from tercet.schema.candidates import Candidate, candidates
from tercet.schema.mentions import Mention, MentionFinder
from tercet.schema.networks import Networks
from tercet.schema.schema import Schema
from tercet.schema.scoring import LOWEST_SCORE, consistent, score
from tercet.schema.wording import fill

# A longer sentence is a table or a list, and is read in parts.
LONGEST_SENTENCE = 1000
# Enough to fill the batches, and few enough that a huge document needs little memory.
SENTENCES_AT_ONCE = 500


@dataclass(frozen=True)
class SchemaConfig:
    """What callers read of a trained model's config."""

    schema: Schema
    relations: list[str]
    entity_types: list[str]
    type_pairs: dict[str, list[list[str]]]
    threshold: float
    # The stock models in use, for a student's card.
    teacher_models: list[str]
    calibration: Sequence[Any] = ()
    abbreviations: Sequence[str] = ()
    split_sentences: bool = True


@dataclass(eq=False)
class _Sentence:
    # Without markup or line breaks, and the position in the document of each character.
    text: str
    origins: np.ndarray
    mentions: list[Mention] = field(default_factory=list)
    stated: list[Candidate] = field(default_factory=list)


class SchemaExtractor(Extractor):
    """Finds the relations of a schema with no training. Call it as any `Extractor`."""

    chunk_characters = 30_000

    def __init__(self, schema: Schema, networks: Networks) -> None:
        self.schema = schema
        self.backend: Any = networks
        self.finder = MentionFinder(schema, networks)
        models = schema.models
        pairs = {name: list(map(list, product(*r.types))) for name, r in schema.relations.items()}
        self.config = SchemaConfig(
            schema,
            list(schema.relations),
            schema.argument_types,
            pairs if schema.argument_types else {},
            schema.threshold,
            [models.ner, models.entailment, *[models.qa] * bool(self.finder.asked)],
        )
        self.counts = Counter()
        if self.finder.asked:  # Loads that model now, so that forked workers share it.
            networks.answer([], [])

    def sweep(
        self, texts: Iterable[str], options: Options, thresholds: Sequence[float]
    ) -> Iterator[tuple[Document, ...]]:
        for chunk in text_chunks(texts, self.chunk_characters):
            documents = [list(self._sentences(text)) for text in chunk]
            names = chain.from_iterable(self.finder.names(_texts(b)) for b in _batches(documents))
            for sentences in documents:
                named = self.finder.typed(list(islice(names, len(sentences))))
                further = anaphors(_texts(sentences), named)
                for sentence, *both in zip(sentences, named, further, strict=True):
                    sentence.mentions = sorted(chain(*both), key=lambda mention: mention.span)
            for batch in _batches(documents):
                self._judge(batch)
            for text, sentences in zip(chunk, documents, strict=True):
                found_at = [self._document(text, sentences, least) for least in thresholds]
                self.counts["sentences"] += len(sentences)
                self.counts.update(f"type {entity.type}" for entity in found_at[-1].entities)
                yield tuple(self._filtered(document, options) for document in found_at)

    def remarks(self, counts: Counter[str] | None = None) -> list[str]:
        counts = self.counts if counts is None else counts
        return [
            f"Nothing of the type {type_} ({self.schema.meaning(type_)}) was found in "
            f"{counted(counts['sentences'], 'sentence')}. If they hold some, describe it in other "
            "words under `types`, or reword its relations."
            for type_ in self.schema.argument_types
            if counts["sentences"] and not counts[f"type {type_}"]
        ]

    def _sentences(self, text: str) -> Iterator[_Sentence]:
        for start, end in sentence_spans(text):
            plain, origins = plain_text(text[start:end])
            yield from self._parts(plain, start + origins, LONGEST_SENTENCE)

    def _parts(self, text: str, origins: np.ndarray, longest: int) -> Iterator[_Sentence]:
        for start, end in passage_spans(text, longest):
            if self.backend.fits(part := text[start:end]):
                yield _Sentence(part, origins[start:end])
            else:
                yield from self._parts(part, origins[start:end], 2 * len(part) // 3)

    def _judge(self, sentences: Sequence[_Sentence]) -> None:
        self.finder.add_phrases(_texts(sentences), [sentence.mentions for sentence in sentences])
        rivals = [list(candidates(self.schema, s.text, s.mentions)) for s in sentences]
        wordings = {name: self.schema.wordings(name) for name in self.schema.relations}
        asked = [(c, wording) for c in chain(*rivals) for wording in wordings[c.relation]]
        hypotheses = [fill(wording, c.subject.text, c.object.text) for c, wording in asked]
        odds = iter(self.backend.entail([c.premise for c, _ in asked], hypotheses).tolist())
        for candidate in chain(*rivals):
            candidate.entailment = max(islice(odds, len(wordings[candidate.relation])))
        for each in rivals:
            score(each)
        likely = [candidate for candidate in chain(*rivals) if candidate.score >= LOWEST_SCORE]
        doubts = self.finder.doubts(
            [
                (c.premise, mention, type_)
                for c in likely
                for mention, type_ in zip((c.subject, c.object), c.types, strict=True)
            ]
        )
        for candidate, *both in zip(likely, doubts[::2], doubts[1::2], strict=True):
            candidate.doubt = min(both)
        for sentence, each in zip(sentences, rivals, strict=True):
            score(each)
            sentence.stated = list(consistent(each))

    def _document(self, text: str, sentences: Sequence[_Sentence], threshold: float) -> Document:
        written: dict[Mention, Entity] = {}
        for sentence in sentences:
            for mention in sentence.mentions:
                first, last = sentence.origins[[mention.span[0], mention.span[1] - 1]].tolist()
                written[mention] = Entity(text[first : last + 1], first, last + 1)
        names = (mention for mention in written if not mention.antecedent)
        entities = {
            name: replace(written[name], type=type_)
            for name in names
            if (type_ := self.finder.sure_type(name)) or not self.schema.argument_types
        }
        typed: dict[Mention, Entity] = {}
        triples = []
        for c in chain.from_iterable(sentence.stated for sentence in sentences):
            if c.score >= threshold:
                subject, object_ = (
                    typed.setdefault(name, replace(written[name], type=type_))
                    for mention, type_ in zip((c.subject, c.object), c.types, strict=True)
                    for name in [mention.antecedent or mention]
                )
                triples.append(Triple(subject, c.relation, object_, c.score))
        triples.sort(key=lambda t: (t.subject.start, t.object.start, t.relation))
        in_order = sorted((entities | typed).values(), key=lambda e: (e.start, e.end))
        return Document(text, tuple(triples), tuple(in_order))


def _texts(sentences: Sequence[_Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences]


def _batches(documents: Iterable[list[_Sentence]]) -> Iterator[list[_Sentence]]:
    sentences = chain.from_iterable(documents)
    while batch := list(islice(sentences, SENTENCES_AT_ONCE)):
        yield batch
