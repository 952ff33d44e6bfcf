"""The ways to call each feature, for benchmark_features.py. A feature's first is its yardstick.

A way is a command, or a generator that sets itself up and yields a function of the input's folder.
Each imports only what it needs, since that is part of its time.
"""

import asyncio
import json
import os
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import tercet

Work = Iterator[Callable[[Path], object]]
Way = str | Callable[[Namespace], Work]
TRAINING = {"epochs": 1, "batch_size": 8, "adversarial": 0, "mixed_precision": "no"}


class Feature(NamedTuple):
    # The kind of input, and how many items the small and the large one have.
    unit: str
    sizes: tuple[int, int]
    # The options that it needs. The first is the model that its ways run, if any.
    needs: tuple[str, ...]
    ways: dict[str, Way]


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open("rb") as lines:
        return list(map(json.loads, lines))


def _texts(folder: Path) -> list[str]:
    return [row["text"] for row in _rows(folder / "corpus")]


def _sentences(folder: Path) -> list[str]:
    from tercet.data.corpus.pieces import sentence_spans

    return [text[start:end] for text in _texts(folder) for start, end in sentence_spans(text)]


def one_call(options: Namespace) -> Work:
    extract = tercet.load(options.run)
    yield lambda folder: extract(_texts(folder), return_entities=True)


def stock_models(options: Namespace) -> Work:
    """Only the time that a schema spends in its three networks."""
    extract, seconds = tercet.load(options.run), []

    def timed(method: Callable[..., Any], *arguments: Any) -> Any:
        started, result = time.process_time(), method(*arguments)
        seconds.append(time.process_time() - started)
        return result

    def work(folder: Path) -> float:
        seconds.clear()
        extract(_texts(folder))
        return sum(seconds)

    for name in ("tag", "answer", "entail"):
        setattr(extract.backend, name, partial(timed, getattr(extract.backend, name)))
    yield work


def predict(options: Namespace, **how: Any) -> Work:
    extract = tercet.load(options.run, device="cpu" if how else None)
    yield lambda folder: tercet.predict(extract, folder / "corpus", **how)


def pipeline(options: Namespace) -> Work:
    import transformers

    task: Any = None  # The model names it.
    pipe = transformers.pipeline(task, model=options.run)
    yield lambda folder: pipe(_texts(folder))


def spacy_pipe(options: Namespace) -> Work:
    import spacy

    import tercet.integrations.spacy  # noqa: F401

    nlp = spacy.blank("en")
    nlp.add_pipe("tercet", config={"model": options.run})
    yield lambda folder: [doc._.triples for doc in nlp.pipe(_texts(folder))]


def server(options: Namespace, pieces: Callable[[Path], list[str]] = _sentences) -> Work:
    from benchmark_serving import send, server

    with server(options.run) as port:
        yield lambda folder: asyncio.run(send(port, pieces(folder), options.clients))


@contextmanager
def _local_ray(spare: int = 0) -> Iterator[Any]:
    """It listens on the loopback, and asks nothing of any host. It claims `spare` further CPUs."""
    with TemporaryDirectory() as home:
        # Without this file, Ray asks the clouds' metadata addresses where it is, statistics or no.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        os.environ.update(
            HOME=home, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
        )
        import ray

        cores, memory = len(os.sched_getaffinity(0)), 2**28
        ray.init(
            "local",
            num_cpus=cores + spare,
            object_store_memory=memory,
            include_dashboard=False,
            log_to_driver=False,
            _temp_dir=home,
        )
        try:
            yield ray
        finally:
            ray.shutdown()


def ray_job(options: Namespace) -> Work:
    with _local_ray():
        yield from predict(options, ray=True)


def ray_data(options: Namespace) -> Work:
    with _local_ray(spare=1) as ray:  # Actors on every CPU would leave none to cut the blocks.
        from tercet.integrations.ray import extract_triples

        extract = tercet.load(options.run, device="cpu")

        def work(folder: Path) -> object:
            texts = ray.data.from_items(_rows(folder / "corpus"), override_num_blocks=1)
            actors = len(os.sched_getaffinity(0))
            return extract_triples(texts, extract, actors=actors).take_all()

        yield work


def suggest(options: Namespace) -> Work:
    extract = tercet.load(options.run)
    yield lambda folder: tercet.suggest(extract, folder / "corpus")


def parse_and_call(options: Namespace) -> Work:
    """The library's own plain text of each file, which knows no layout, and one call on it."""
    import pypdfium2
    import turbohtml

    def text(path: Path) -> str:
        if path.suffix == ".html":
            return " ".join(each.text for each in turbohtml.parse(path.read_bytes()).select("p"))
        pages = (page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
        return " ".join(" ".join(pages).split())

    extract = tercet.load(options.run)
    yield lambda folder: extract(list(map(text, (folder / "corpus").iterdir())))


def bare_training(options: Namespace) -> Work:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(options.encoder)
    encoder = AutoModel.from_pretrained(options.encoder, dtype=torch.float32).train()
    encoder.get_input_embeddings().requires_grad_(False)
    optimizer = torch.optim.AdamW(encoder.parameters(), fused=True)

    def work(folder: Path) -> None:
        texts = sorted((row["text"] for row in _rows(folder / "gold.jsonl")), key=len)
        for first in range(0, len(texts), 8):
            batch = tokenizer(texts[first : first + 8], padding=True, return_tensors="pt")
            encoder(**batch)[0].square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()

    yield work


def train(options: Namespace) -> Work:
    settings: dict[str, Any] = TRAINING | {"encoder": options.encoder, "overwrite": True}
    yield lambda folder: tercet.train(folder / "gold.jsonl", folder / "model", **settings)


def parse_json(*names: str) -> Way:
    def work(folder: Path) -> None:
        for name in names:
            with (folder / f"{name}.jsonl").open("rb") as lines:
                for line in lines:
                    json.loads(line)

    return lambda _: iter([work])


def parse_and_tokenize(options: Namespace) -> Work:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(options.encoder).backend_tokenizer
    tokenizer.no_padding()

    def work(folder: Path) -> None:
        with (folder / "gold.jsonl").open("rb") as lines:
            while chunk := lines.readlines(2**20):
                tokenizer.encode_batch([json.loads(line)["text"] for line in chunk])

    yield work


def call(work: Callable[[Path, Path, Namespace], object]) -> Way:
    """`work` takes the gold, the predictions and the options."""
    return lambda options: iter([lambda at: work(at / "gold.jsonl", at / "found.jsonl", options)])


_PREDICT = "predict {run} {at}/corpus --output {out}.jsonl"
_JOB: dict[str, Way] = {"command": _PREDICT, "python": predict, "ray": ray_job}
_MODEL: dict[str, Way] = _JOB | {"ray-data": ray_data, "spacy": spacy_pipe, "server": server}
_ARTICLES: dict[str, Way] = {"server-articles": partial(server, pieces=_texts)}
_FLAGS = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in TRAINING.items())
_RECORDS = 10, 50_000

FEATURES = {
    "export": Feature(
        "articles", (1, 250), ("export", "corpus"), {"one-call": one_call} | _MODEL | _ARTICLES
    ),
    "torch": Feature(
        "articles",
        (1, 60),
        ("model", "corpus"),
        {"one-call": one_call, "pipeline": pipeline} | _MODEL,
    ),
    "schema": Feature(
        "articles", (1, 9), ("schema", "corpus"), {"stock-models": stock_models} | _MODEL
    ),
    **{
        form: Feature(form, (1, 60), ("export", "printed"), {"plain-text": parse_and_call} | _JOB)
        for form in ("pdf", "html")
    },
    "suggest": Feature(
        "articles",
        (1, 250),
        ("export", "corpus"),
        {
            "one-call": one_call,
            "command": "suggest {run} {at}/corpus --output {out}.csv",
            "python": suggest,
        },
    ),
    "train": Feature(
        "records",
        (16, 336),
        (),
        {
            "bare-encoder": bare_training,
            "command": "train --train {at}/gold.jsonl --encoder {encoder} --output {out} " + _FLAGS,
            "python": train,
        },
    ),
    "check": Feature(
        "records",
        _RECORDS,
        (),
        {
            "tokenizer": parse_and_tokenize,
            "command": "check {at}/gold.jsonl --encoder {encoder}",
            "python": call(lambda gold, _, options: tercet.check(gold, encoder=options.encoder)),
        },
    ),
    "score": Feature(
        "records",
        _RECORDS,
        (),
        {
            "json": parse_json("gold", "found"),
            "command": "score {at}/gold.jsonl {at}/found.jsonl --json",
            "python": call(lambda gold, found, _: tercet.score(gold, found)),
        },
    ),
    "report": Feature(
        "records",
        _RECORDS,
        (),
        {
            "json": parse_json("gold", "found"),
            "command": "report {at}/found.jsonl --gold {at}/gold.jsonl --output {out}.html",
            "python": call(lambda gold, found, _: tercet.report(found, gold=gold)),
        },
    ),
    "graph": Feature(
        "records",
        _RECORDS,
        (),
        {
            "json": parse_json("found"),
            "command": "graph {at}/found.jsonl --format csv --output {out}",
            "linked": "graph {at}/found.jsonl --format parquet --link-names --output {out}",
            "python": call(lambda _, found, __: tercet.build_graph(found)),
        },
    ),
}
