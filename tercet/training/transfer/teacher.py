"""A teacher's answers on a sample of a corpus, kept across a kill."""

import hashlib
import json
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from tercet.core.document import Document, Entity, Triple
from tercet.core.spellings import Spellings
from tercet.data import Annotations, read_annotations
from tercet.data.annotations import counted, listed
from tercet.data.corpus import Corpus
from tercet.data.corpus.sampling import sample_sentences
from tercet.errors import TercetError, option
from tercet.runtime.loading import Model, as_extractor
from tercet.storage.disk import naming_full_disk
from tercet.storage.ownership import checksum
from tercet.storage.staging import install, staging
from tercet.training.transfer.rounds import Rounds

logger = logging.getLogger(__name__)

# The most sentences that a trained model labels, and a schema, which is far slower.
MODEL_SAMPLE, SCHEMA_SAMPLE = 50_000, 6_000
# A schema's sentences are sought among this many times as many.
POOL = 10
# A kill loses at most one round.
ROUND = 250
TEXTS_TO_TIME = 24
# About what a token of English holds, so that a passage fills one of the teacher's windows.
CHARACTERS_IN_A_TOKEN = 4


class Teacher:
    def __init__(
        self, model: Model, corpus: Corpus, sample: int | None, accelerator: Accelerator
    ) -> None:
        if accelerator.num_processes > 1 and not corpus.can_be_reread:
            raise TercetError("several processes cannot share a pipe: name the unlabelled file")
        self._documents = iter(corpus)  # A wrong path is reported before the teacher is loaded.
        self._accelerator = accelerator
        file = Path(model) if isinstance(model, str | Path) else None
        self._extractor = as_extractor(model, device=file and str(accelerator.device))
        config = self._extractor.config
        # The models behind a schema. A trained model has none.
        self.models = list(getattr(config, "teacher_models", None) or ())
        self._most = sample or (SCHEMA_SAMPLE if self.models else MODEL_SAMPLE)
        self.identity = [repr(config), checksum(file) if file and file.is_file() else ""]

    def sample(self, known: Sequence[Document], seed: int) -> list[str]:
        """Sentences or passages to choose from, in random order, without the `known` texts."""
        config = self._extractor.config
        passage = None if config.split_sentences else CHARACTERS_IN_A_TOKEN * config.window_size
        size, done = self._most * (POOL if self.models else 1), [d.text for d in known]
        abbreviations = Spellings(config.abbreviations)
        sample = sample_sentences(self._documents, done, size, seed, abbreviations, passage)
        unit = "passage" if passage else "sentence"
        logger.info(
            "The unlabelled corpus has %s: %s already annotated, %s too short or too long.",
            *(counted(sample.sentences, unit), f"{sample.done:,}", f"{sample.unfit:,}"),
        )
        if not sample.candidates:
            raise TercetError(f"the unlabelled corpus has no {unit} left to label")
        return [candidate.text for candidate in sample.candidates]

    def announce(self, texts: Sequence[str], then: str) -> None:
        """Say how long labelling will take, going by a few texts."""
        trial, most, start = texts[:TEXTS_TO_TIME], min(self._most, len(texts)), time.monotonic()
        self._answer(trial)
        minutes = math.ceil((time.monotonic() - start) * most / len(trial) / 60)
        logger.info(
            "The teacher labels up to %s, in up to about %s.%s",
            *(counted(most, "text"), counted(minutes, "minute"), then),
        )

    def label(self, texts: Sequence[str], share: float, store: Path) -> Annotations:
        """What the student learns of `texts`, of which it will hold out this `share`."""
        relations, most = self._extractor.config.relations, min(self._most, len(texts))
        rounds = Rounds(texts, relations, share) if self.models else None
        answers: dict[int, Document] = {}
        quiet = None if self._accelerator.is_main_process else True
        with tqdm(desc="Teacher", total=most, leave=False, disable=quiet) as bar:
            while size := min(ROUND, most - (done := len(answers))):
                if not (
                    chosen := rounds.choose(answers, size) if rounds else range(done, done + size)
                ):
                    break
                answers.update(
                    zip(chosen, self._round([texts[i] for i in chosen], store), strict=True)
                )
                bar.update(len(chosen))
        found = Counter(triple.relation for d in answers.values() for triple in d.triples)
        if not found:
            raise TercetError("the teacher finds no triple in the unlabelled corpus")
        kept = rounds.thinned(answers) if rounds else list(answers.values())
        logger.info(
            "The teacher found %s in %s, of which the student gets %s: %s.",
            *(counted(found.total(), "triple"), counted(len(answers), "text"), f"{len(kept):,}"),
            listed(f"{relation} {count:,}" for relation, count in found.items()),
        )
        if missing := set(relations) - found.keys():
            logger.warning(
                "The teacher found no %s, so the student cannot learn that from it. Give a "
                "larger %s, or in a schema, other wordings.",
                *(listed(missing), option("sample")),
            )
        return read_annotations([d.to_record() for d in kept], keep_relation=list(found))

    def _round(self, texts: Sequence[str], store: Path) -> list[Document]:
        """Stored answers are offsets alone, in a file named for the teacher and all these texts."""
        path = (
            store
            / f"{hashlib.sha256(json.dumps([self.identity, texts]).encode()).hexdigest()}.json"
        )
        rows = json.loads(path.read_bytes()) if path.is_file() else self._answer(texts)
        if self._accelerator.is_main_process and not path.is_file():
            with naming_full_disk(store), staging(store) as drafts:
                (drafts / path.name).write_text(json.dumps(rows))
                install(drafts, store, [path.name])
        return [_document(text, *row) for text, row in zip(texts, rows, strict=True)]

    def _answer(self, texts: Sequence[str]) -> list[Any]:
        own = range(self._accelerator.process_index, len(texts), self._accelerator.num_processes)
        # Just below its threshold an export skips no window, and so gives all its entities.
        options = self._extractor.options(
            threshold=math.nextafter(self._extractor.config.threshold, 0)
        )
        found = self._extractor.documents([texts[i] for i in own], options)
        everyone = dict(gather_object(list(zip(own, map(_offsets, found), strict=True))))
        return [everyone[index] for index in range(len(texts))]


def _offsets(document: Document) -> list[Any]:
    """Without scores, whose last digits differ between runs."""
    at = {
        e: index for index, e in enumerate(dict.fromkeys((*document.entities, *document.arguments)))
    }
    triples = sorted(
        document.triples,
        key=lambda t: (t.subject.candidate_spans, t.object.candidate_spans, t.relation),
    )
    return [
        [(entity.start, entity.end, entity.type, entity.entity) for entity in at],
        [(at[triple.subject], triple.relation, at[triple.object]) for triple in triples],
    ]


def _document(text: str, entities: Sequence[Any], triples: Sequence[Any]) -> Document:
    found = tuple(Entity(text[a:b], a, b, kind, entity=cluster) for a, b, kind, cluster in entities)
    return Document(text, tuple(Triple(found[s], r, found[o]) for s, r, o in triples), found)
