"""A fair sample of a corpus's sentences that are not annotated yet, in bounded memory."""

import hashlib
import heapq
import logging
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tercet.data.corpus.input_text import InputText
from tercet.data.corpus.pieces import passage_spans, piece_id, sentence_spans

logger = logging.getLogger(__name__)

# Shorter ones are page numbers and the like, and longer ones tables or text without punctuation.
FEWEST_LETTERS = 6
MOST_CHARACTERS = 1000

_NOT_LETTERS = re.compile(r"[\W_]+")


class Candidate(NamedTuple):
    id: str | int
    text: str


@dataclass
class Sample:
    candidates: list[Candidate] = field(default_factory=list)
    sentences: int = 0
    done: int = 0
    unfit: int = 0


def sample_sentences(
    documents: Iterable[InputText],
    done: Iterable[str],
    size: int,
    seed: int,
    abbreviations: Collection[str] = (),
    passage: int | None = None,
) -> Sample:
    """Keeps the `size` sentences with the greatest hashes, so a repeat has no second chance.

    With `passage`, runs of sentences of up to that many characters stand for the sentences.
    """
    finished = {
        _letters(text[start:end])
        for text in done
        for start, end in ((0, len(text)), *sentence_spans(text, abbreviations))
    }
    sample = Sample()
    heap: list[bytes] = []
    kept: dict[bytes, Candidate] = {}
    for document in documents:
        if document.error:
            logger.warning("Left out id %r (%s): %s", document.id, document.origin, document.error)
        all_done = bool(finished) and _letters(document.text) in finished
        whole = document.text
        spans = passage_spans(whole, passage) if passage else sentence_spans(whole, abbreviations)
        for start, end in spans:
            sample.sentences += 1
            letters = _letters(text := whole[start:end])
            if all_done or letters in finished:
                sample.done += 1
            elif len(letters) < FEWEST_LETTERS or len(text) > (passage or MOST_CHARACTERS):
                sample.unfit += 1
            elif (key := hashlib.sha256(f"{seed} {letters}".encode()).digest()) not in kept:
                kept[key] = Candidate(piece_id(document, (start, end)), text)
                heapq.heappush(heap, key)
                if len(heap) > size:
                    del kept[heapq.heappop(heap)]
    sample.candidates = [kept[key] for key in sorted(kept)]
    return sample


def _letters(text: str) -> str:
    """The same for a sentence that a tool has tokenised, or given other quotes or line ends."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())
