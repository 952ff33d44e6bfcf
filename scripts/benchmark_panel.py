"""Score the defaults, or a change to them, on small samples of six corpora.

    python scripts/download_data.py conll04 webnlg scierc fire cdr duie
    python scripts/benchmark_panel.py --arm plain="augment: false" --arm defaults --seeds 0 1 2

An arm is a name with settings, and is compared with the first arm. Each run's counts are kept under
its arm's name, so a killed panel goes on. To judge a change to the code, run one arm before it, and
that arm and another after it. Only dev splits are scored.
"""

import argparse
import json
import random
import shutil
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy import stats

import tercet
from tercet.core.document import Document
from tercet.data import read_annotations
from tercet.data.corpus.pieces import sentence_spans
from tercet.metric import score
from tercet.storage.staging import install, staging
from tercet.training.default_encoder import FAST_ENCODER, FAST_MULTILINGUAL_ENCODER

# Training and dev files. FIRE's one file is split.
CORPORA = {
    "conll04": ("train.json", "dev.json"),
    "webnlg": ("train.json", "dev.json"),
    "scierc": ("train.json", "dev.json"),
    "fire": ("dev.json",),
    "cdr": ("train.pubtator", "dev.pubtator"),
    "duie": ("train.json", "dev.json"),
}
RESAMPLES = 2000


def sentences_of(abstract: Document) -> Iterator[Document]:
    """Those that name a chemical and a disease, with the abstract's facts between their names."""
    facts = {(t.subject.entity, t.object.entity): t.relation for t in abstract.triples}
    for start, end in sentence_spans(abstract.text):
        names: list[dict[str, Any]] = [
            {"text": e.text, "start": e.start - start, "end": e.end - start, "type": e.type}
            | {"entity": e.entity}
            for e in abstract.entities
            if start <= e.start and e.end <= end
        ]
        concepts = [name.pop("entity") for name in names]
        triples = [
            {"subject": subject, "relation": facts[a, b], "object": object_}
            for (a, subject), (b, object_) in product(zip(concepts, names, strict=True), repeat=2)
            if (a, b) in facts
        ]
        if len({name["type"] for name in names}) > 1:
            text = abstract.text[start:end]
            yield Document.from_record({"text": text, "entities": names, "triples": triples})


def splits(data: Path, corpus: str) -> list[list[Document]]:
    """The texts to draw training samples from, and those to score, in a fixed random order."""
    parts = [read_annotations(data / corpus / name).documents for name in CORPORA[corpus]]
    if corpus == "cdr":
        parts = [[s for abstract in part for s in sentences_of(abstract)] for part in parts]
    parts = [random.Random(0).sample(part, len(part)) for part in parts]
    half = len(parts[0]) // 2
    return parts if len(parts) == 2 else [parts[0][:half], parts[0][half:]]


def counts_of(
    options: argparse.Namespace, arm: str, settings: dict[str, Any], corpus: str, seed: int
) -> np.ndarray:
    """For each dev text: its correct, predicted and gold triples."""
    folder = options.runs / f"{arm}-{corpus}-{options.sentences}-{seed}"
    if options.small:
        encoder = FAST_MULTILINGUAL_ENCODER if corpus == "duie" else FAST_ENCODER
        settings = {"encoder": encoder, "adversarial": 0} | settings
    path, asked = folder / "counts.json", {"settings": settings, "dev": options.dev}
    if not path.exists():
        pool, dev = splits(options.data, corpus)
        sample = random.Random(seed).sample(pool, min(options.sentences, len(pool)))
        dev, began = dev[: options.dev], time.process_time()
        extract = tercet.train(sample, folder / "model", resume=True, seed=seed, **settings)
        seconds = time.process_time() - began
        found = extract([document.text for document in dev], return_entities=True)
        scores = (score([one], [gold], "exact") for one, gold in zip(found, dev, strict=True))
        counts = [[each[name] for name in ("correct", "predicted", "gold")] for each in scores]
        with staging(folder) as drafts:
            result = {"asked": asked, "cpu_seconds": seconds, "counts": counts}
            (drafts / path.name).write_text(json.dumps(result))
            install(drafts, folder, [path.name])
        if not options.keep_models:
            shutil.rmtree(folder / "model")
    result = json.loads(path.read_text())
    if result["asked"] != asked:
        raise SystemExit(f"{path} is of {result['asked']}: give the arm another name")
    return np.array(result["counts"])


def f1(counts: np.ndarray) -> np.ndarray:
    correct, predicted, gold = np.moveaxis(counts.sum(-2), -1, 0)
    return np.asarray(200 * correct / np.maximum(predicted + gold, 1))


def corpus_interval(arm: np.ndarray, base: np.ndarray) -> np.ndarray:
    """95%, for the difference, from resampling the seeds and the texts of both alike."""
    draw, (seeds, texts, _) = np.random.default_rng(0).integers, arm.shape
    picks = (np.ix_(draw(seeds, size=seeds), draw(texts, size=texts)) for _ in range(RESAMPLES))
    return np.percentile([np.mean(f1(arm[p]) - f1(base[p])) for p in picks], [2.5, 97.5])


def column(counts: dict[str, np.ndarray], base: dict[str, np.ndarray]) -> list[str]:
    """An arm's cells. Each array is of seeds, texts and the three counts."""
    scores, before = (np.array([f1(each) for each in arm.values()]) for arm in (counts, base))
    cells = [f"{value:.1f}" for value in (*scores.mean(1), scores.mean())]
    if counts is base:
        return cells
    gains = scores - before
    intervals = [corpus_interval(counts[corpus], base[corpus]) for corpus in counts]
    # Over the runs, so that it holds the noise of training even with one seed.
    intervals.append(stats.ttest_1samp(gains.ravel(), 0).confidence_interval())
    return [
        f"{cell}, {gain:+.1f} ({low:+.1f} to {high:+.1f})"
        for cell, gain, (low, high) in zip(
            cells, (*gains.mean(1), gains.mean()), intervals, strict=True
        )
    ]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--arm", action="append", help='NAME, or NAME="setting: value, ..."')
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="each draws a sample")
    parser.add_argument("--sentences", type=int, default=100, help="to train on")
    parser.add_argument("--dev", type=int, default=500, help="the most texts to score")
    parser.add_argument("--small", action="store_true", help="MiniLM, with no adversarial pass")
    parser.add_argument("--keep-models", action="store_true")
    parser.add_argument("--data", type=Path, default=Path("data"), help="of download_data.py")
    parser.add_argument("--runs", type=Path, default=Path("runs/panel"))
    options = parser.parse_args(arguments)

    arms: dict[str, dict[str, np.ndarray]] = {}
    for name, _, given in (arm.partition("=") for arm in options.arm or ["defaults"]):
        settings = yaml.safe_load(f"{{{given}}}")
        arms[name] = {
            corpus: np.stack([counts_of(options, name, settings, corpus, s) for s in options.seeds])
            for corpus in options.corpora
        }
    base = next(iter(arms.values()))
    columns = [[name, "--:", *column(counts, base)] for name, counts in arms.items()]
    for row in zip(["exact F1", "---", *options.corpora, "mean"], *columns, strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
