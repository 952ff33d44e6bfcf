"""The unit of work: a run of documents that is predicted, written and resumed as one."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from tercet.core.extractor import Extractor, Options
from tercet.data.corpus import InputText
from tercet.runtime.failures import Extract, extract_records, predict_records

# A score's last digits depend on the texts batched with it. Chunks are cut by the input and the
# model alone, so a restart or another number of processes gives the same bytes.
CHUNK_DOCUMENTS = 512

Chunk = list[InputText]


class Task(NamedTuple):
    """What a worker is sent."""

    chunk: Chunk
    options: Options
    # The whole job's `Extractor.counts` so far, so that what one worker finds out reaches all.
    counts: Counter[str]


class Failure(NamedTuple):
    id: str | int
    origin: str
    cause: str


@dataclass(frozen=True)
class Result:
    """A chunk's output: one line per document."""

    lines: list[bytes]
    triples: int
    failures: list[Failure]
    # What the chunk added to its extractor's `counts`, wherever that runs.
    counts: Counter[str] = field(default_factory=Counter)


def split_into_chunks(documents: Iterable[InputText], most_characters: int) -> Iterator[Chunk]:
    chunk: Chunk = []
    characters = 0
    for document in documents:
        chunk.append(document)
        characters += len(document.text)
        if len(chunk) == CHUNK_DOCUMENTS or characters >= most_characters:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def fingerprint(chunk: Iterable[InputText]) -> str:
    """Depends on what was read and not on where, so an input may be moved or piped."""
    content = [(d.id, d.text, d.error, *([d.carried] if d.carried else [])) for d in chunk]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def run_task(extractor: Extractor, task: Task) -> Result:
    extractor.counts |= task.counts.copy()  # Another thread may be adding to them.
    before = extractor.counts.copy()
    result = predict_chunk(partial(extract_records, extractor, task.options), task.chunk)
    return replace(result, counts=extractor.counts - before)


def predict_chunk(extract: Extract, chunk: Chunk) -> Result:
    records = predict_records(extract, chunk)
    # An id may hold half a surrogate pair; escaped, it is still JSON.
    lines = [json.dumps(r, ensure_ascii=False).encode(errors="backslashreplace") for r in records]
    failures = [
        Failure(document.id, document.origin, record["error"])
        for document, record in zip(chunk, records, strict=True)
        if "error" in record
    ]
    triples = sum(len(record["triples"]) for record in records)
    return Result([line + b"\n" for line in lines], triples, failures)
