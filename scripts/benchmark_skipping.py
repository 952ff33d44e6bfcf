"""Time exports on running text, beside the bare int8 encoder, and count the triples that they keep.

    head -255 news.jsonl > sample.jsonl; tail -n +256 news.jsonl > rest.jsonl
    tercet export runs/model --int8 --output runs/plain
    tercet export runs/model --int8 --corpus sample.jsonl --output runs/skipping
    python scripts/benchmark_skipping.py rest.jsonl runs/plain runs/skipping --bare runs/model

The first export is the measure of the others. All take turns on each chunk of a job, by CPU time,
and the best of the rounds counts. No export gains from repeats, but in the row that says so.
"""

import argparse
import json
import runpy
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tercet
from tercet.core.batching import text_chunks
from tercet.core.extractor import Extractor
from tercet.core.repeats import Found, Repeats
from tercet.core.windowing import Window
from tercet.data.corpus import open_corpus

REPEATS = "the last, with repeats read once"


class EveryCopy(Repeats):
    def read(
        self,
        windows: Iterable[Window],
        threshold: float,
        run: Callable[[list[Window]], Iterable[Found]],
    ) -> Iterator[Found]:
        yield from run(list(windows))


def turns(extractor: Extractor, chunks: list[list[str]]) -> list[Callable[[], Any]]:
    return [partial(extractor, chunk) for chunk in chunks]


def bare_encoders(model: str, chunks: list[list[str]]) -> dict[str, list[Callable[[], Any]]]:
    speed = runpy.run_path(str(Path(__file__).with_name("benchmark_speed.py")))
    pipeline = speed["open_pipeline"](model)
    sessions = speed["int8_encoders"](pipeline, chunks[0])
    works = [speed["bare_onnx"](pipeline, chunk, sessions) for chunk in chunks]
    return {name: [work[name] for work in works] for name in sessions}


def facts(results: list[list[list[Any]]]) -> set[tuple[Any, ...]]:
    texts = (triples for chunk in results for triples in chunk)
    return {
        (
            t["relation"],
            at,
            *(t[side][edge] for side in ("subject", "object") for edge in ("start", "end")),
        )
        for at, triples in enumerate(texts)
        for t in triples
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", help="documents that no export was fitted to")
    parser.add_argument("exports", nargs="+", help="folders from `tercet export`")
    parser.add_argument("--bare", metavar="MODEL", help="also time this model's encoder alone")
    parser.add_argument("--repeats", action="store_true", help=f"add the row '{REPEATS}'")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args(arguments)

    first = tercet.load(options.exports[0])
    chunks = list(
        text_chunks((d.text for d in open_corpus(options.corpus)), first.chunk_characters)
    )
    windows = sum(len(first.windower(chunk)) for chunk in chunks)
    bare = bare_encoders(options.bare, chunks) if options.bare else {}
    rounds = []
    for _ in range(options.rounds):
        # Anew in each round, for an export remembers its texts and its audit.
        extractors: dict[str, Extractor] = {name: tercet.load(name) for name in options.exports}
        for extractor in extractors.values():
            extractor.repeats = EveryCopy()
        if options.repeats:
            extractors[REPEATS] = tercet.load(options.exports[-1])
        rivals = {name: turns(extractor, chunks) for name, extractor in extractors.items()} | bare
        seconds = np.zeros((len(rivals), len(chunks)))
        results: dict[str, list[Any]] = {name: [] for name in rivals}
        for at in range(len(chunks)):
            for row, (name, works) in enumerate(rivals.items()):
                started = time.process_time()
                results[name].append(works[at]())
                seconds[row, at] = time.process_time() - started
        rounds.append(seconds)

    best = np.min(rounds, axis=0).sum(1)
    rows: dict[str, dict[str, Any]] = {
        name: {"windows_a_second": round(windows / spent), "speed": round(best[0] / spent, 2)}
        for name, spent in zip(rivals, best, strict=True)
    }
    expected = facts(results[options.exports[0]])
    for name, extractor in extractors.items():
        found = facts(results[name])
        rows[name] |= {"triples": len(found), "lost": Counter(f[0] for f in expected - found)}
        rows[name] |= extractor.counts
    print(json.dumps({"windows": windows, **rows}, indent=2))


if __name__ == "__main__":
    main()
