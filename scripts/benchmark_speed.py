"""Time a trained model, from strings to Python results, beside its bare encoder.

    python scripts/benchmark_speed.py runs/model --texts data/webnlg/test.json \\
        --exports runs/model-int8 --train data/conll04/train.json

Rivals take turns and each keeps its best time, so that a busy moment counts against neither.
"""

import argparse
import copy
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from accelerate import Accelerator

import tercet
from tercet.core.batching import length_batches
from tercet.core.extractor import Extractor
from tercet.data import read_annotations
from tercet.modeling.onednn import OneDNNProducts, fastest_products
from tercet.runtime.pretrained import load_model, load_pipeline, make_pipeline
from tercet.training.loop.batches import plan_epoch
from tercet.training.loop.processes import describe, set_up
from tercet.training.loop.stepping import Stepper
from tercet.training.recipe import Recipe

PARTS = ("predict", "latency", "articles", "start", "train")
ON_GPU = torch.cuda.is_available()
ARTICLE_WORDS = 600

Work = Callable[[], object]
clock: Callable[[], float] = time.perf_counter


def seconds(work: Work) -> float:
    """On the clock, or with --cpu-time on the CPU. Work in another process gives its own."""
    started = clock()
    reported = work()
    if ON_GPU:
        torch.cuda.synchronize()
    return reported if isinstance(reported, float) else clock() - started


def race(rivals: dict[str, Work], items: int, rounds: int) -> dict[str, Any]:
    """Each rival's rate, and its time as a multiple of the first one's."""
    times = [{name: seconds(work) for name, work in rivals.items()} for _ in range(rounds)]
    best = {name: min(round_[name] for round_ in times) for name in rivals}
    first = next(iter(best.values()))
    return {
        name: {"per_second": round(items / spent, 1), "time_ratio": round(spent / first, 3)}
        for name, spent in best.items()
    }


def medians(rounds: Iterable[dict[str, Work]]) -> dict[str, float]:
    times = [{name: seconds(work) for name, work in rivals.items()} for rivals in rounds]
    return {name: round(1000 * statistics.median(t[name] for t in times), 1) for name in times[0]}


def open_pipeline(model: str) -> Any:
    extract = load_pipeline(model)
    if ON_GPU:
        extract.model.to(torch.bfloat16)
    return extract


def batches_of(extract: Any, texts: list[str], budget: int, kind: str) -> list[dict[str, Any]]:
    """Ready tensors of the distinct windows, sorted by length as the pipeline sorts them."""
    ids = list({w.digest(): w.input_ids for w in extract.extractor.windower(texts)}.values())
    return [
        dict(extract.tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors=kind))
        for batch in length_batches([len(row) for row in ids], budget)
    ]


def bare_torch(extract: Any, texts: list[str]) -> dict[str, Work]:
    encoder, budget = extract.model.encoder, extract.extractor.backend.batch_tokens
    batches = [
        {name: table.to(encoder.device) for name, table in batch.items()}
        for batch in batches_of(extract, texts, budget, "pt")
    ]

    @torch.no_grad()
    def bare(context: AbstractContextManager[Any]) -> None:
        with context:
            for batch in batches:
                encoder(**batch)

    rivals: dict[str, Work] = {"bare encoder": partial(bare, nullcontext())}
    if isinstance(products := fastest_products(encoder.device), OneDNNProducts):
        rivals["bare encoder, on oneDNN"] = partial(bare, products)
    return rivals


class _States(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, **batch: torch.Tensor) -> Any:
        return self.encoder(**batch)[:1]


def int8_encoders(extract: Any, texts: list[str]) -> dict[str, Any]:
    """The encoder in int8 as onnxruntime's own tool makes it, and as an export does."""
    from tercet.exporting import graph_files, int8, tracing
    from tercet.runtime.sessions import open_session

    # Only now, with its telemetry off.
    quantize_dynamic = import_module("onnxruntime.quantization").quantize_dynamic

    batches = batches_of(extract, texts, 512, "np")
    example = extract.tokenizer(["a", "a a a"], padding=True, return_tensors="pt")
    inputs = {name: example[name] for name in batches[0]}
    with TemporaryDirectory() as name:
        folder = Path(name)
        graph = tracing.trace(_States(extract.model.encoder), inputs, ["states"], folder / "a")
        graph = graph_files.simplified(graph, folder)
        graph_files.save_graph(graph, folder / "float32.onnx")
        quantize_dynamic(folder / "float32.onnx", folder / "onnxruntime.onnx")
        int8.quantise(graph, batches[:2], folder)
        graph_files.save_graph(graph, folder / "Tercet.onnx")
        return {
            f"bare encoder, ONNX int8 by {maker}": open_session(folder / f"{maker}.onnx")
            for maker in ("onnxruntime", "Tercet")
        }


def bare_onnx(extract: Any, texts: list[str], sessions: dict[str, Any]) -> dict[str, Work]:
    from tercet.runtime.graphs import BATCH_TOKENS

    batches = batches_of(extract, texts, BATCH_TOKENS, "np")

    def bare(session: Any) -> None:
        for batch in batches:
            session.run(None, batch)

    return {name: partial(bare, session) for name, session in sessions.items()}


def afresh(extractor: Extractor, texts: Any) -> Any:
    """An export would remember the texts from the round before."""
    extractor.repeats.clear()
    return extractor(texts)


def first_triple(model: str, file: Path) -> float:
    """The whole of `tercet predict` on one text."""
    before, started = sum(os.times()[2:4]), time.perf_counter()
    command = [sys.executable, "-m", "tercet", "predict", model, str(file)]
    record = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    assert record["triples"], "choose a text with a triple"
    on_cpu = sum(os.times()[2:4]) - before
    return on_cpu if clock is time.process_time else time.perf_counter() - started


def start(text: str, options: argparse.Namespace) -> dict[str, float]:
    models = (options.model, *options.exports)
    with TemporaryDirectory() as folder:
        (file := Path(folder, "text.jsonl")).write_text(json.dumps({"text": text}))
        rivals: dict[str, Work] = {model: partial(first_triple, model, file) for model in models}
        return medians([rivals] * options.rounds)


def articles(ways: dict[str, Any], texts: list[str], rounds: int) -> dict[str, Any]:
    """Articles are made of the texts, five to a paragraph."""
    made, words = [""], sum(len(text.split()) for text in texts)
    for first in range(0, len(texts), 5):
        if len(made[-1].split()) >= ARTICLE_WORDS:
            made.append("")
        made[-1] += " ".join(texts[first : first + 5]) + "\n\n"
    rates = race({name: partial(way, made) for name, way in ways.items()}, words, rounds)
    hours = 1e6 * ARTICLE_WORDS / 3600 * torch.get_num_threads()
    return {name: round(hours / rate["per_second"]) for name, rate in rates.items()}


def prediction(extract: Any, texts: list[str], options: argparse.Namespace) -> dict[str, Any]:
    ways = {"pipeline": extract}
    if not ON_GPU:
        ways["pipeline, int8"] = make_pipeline(extract.model, extract.tokenizer, int8=True)
    ways |= {folder: partial(afresh, tercet.load(folder)) for folder in options.exports}
    results: dict[str, Any] = {}
    if "predict" in options.parts:
        rivals = bare_torch(extract, texts)
        if options.exports:
            rivals |= bare_onnx(extract, texts, int8_encoders(extract, texts))
        rivals |= {name: partial(way, texts) for name, way in ways.items()}
        results["predict"] = race(rivals, len(texts), options.rounds)
        results["predict"]["triples_per_text"] = statistics.mean(map(len, extract(texts[:50])))
    if "latency" in options.parts:
        results["latency_ms"] = medians(
            {name: partial(way, text) for name, way in ways.items()} for text in texts[:50]
        )
    if "articles" in options.parts:
        results["core_hours_per_million_articles"] = articles(ways, texts, options.rounds)
    return results


def training(team: Accelerator, tokenizer: Any, options: argparse.Namespace) -> dict[str, Any]:
    """Tercet's whole step, optimiser included, against the encoder's forward and backward pass."""
    model = load_model(options.model, dtype=torch.float32)
    examples = tercet.make_examples(options.train, tokenizer, model)
    recipe = Recipe(
        batch_size=options.batch_size, learning_rate=0.0, head_learning_rate=0.0, adversarial=0.0
    )
    stepper = Stepper(model, tokenizer, examples, recipe.sized(len(examples), 0, 1), team)
    encoder = copy.deepcopy(model.encoder)  # Its word embeddings are frozen, like the model's.
    plan = plan_epoch(list(examples["length"]), options.batch_size, 0, 0)[: options.steps]
    collate = tercet.TripleCollator(tokenizer.pad_token_id)
    batches = [collate([examples[i] for i in step]) for step in plan]
    inputs = [[b[n].to(team.device) for n in ("input_ids", "attention_mask")] for b in batches]

    def bare() -> None:
        for input_ids, mask in inputs:
            with team.autocast():
                encoder(input_ids, attention_mask=mask)[0].float().square().mean().backward()
            encoder.zero_grad()

    def whole() -> None:
        for step, positions in enumerate(plan):
            stepper(step, positions)

    rates = race({"bare encoder": bare, "step": whole}, sum(map(len, plan)), options.rounds)
    return rates | {"mixed_precision": team.mixed_precision}


def main(arguments: Sequence[str] | None = None) -> None:
    global clock
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--texts", required=True, help="annotated data whose texts are predicted")
    parser.add_argument("--train", help="annotated data with the model's relations")
    parser.add_argument("--exports", nargs="+", default=[], help="folders from `tercet export`")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a shared core")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--count", type=int, help="the most texts to predict")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=32 if ON_GPU else 8)
    parser.add_argument("--mixed-precision", choices=["no", "bf16"], help="of training")
    parser.add_argument("--steps", type=int, default=100 if ON_GPU else 12)
    options = parser.parse_args(arguments)
    clock = time.process_time if options.cpu_time else time.perf_counter
    transformers.logging.disable_progress_bar()

    texts = [document.text for document in read_annotations(options.texts).documents]
    texts = list(dict.fromkeys(texts))[: options.count]  # A repeat would cost next to nothing.
    extract = open_pipeline(options.model)
    results: dict[str, Any] = {"hardware": describe(Accelerator())}
    if {"predict", "latency", "articles"} & set(options.parts):
        results |= prediction(extract, texts, options)
    if "start" in options.parts:
        results["start_ms"] = start(next(text for text in texts if extract(text)), options)
    if "train" in options.parts and options.train:
        with set_up(options.mixed_precision, trackers=[], output=Path()) as team:
            results["train"] = training(team, extract.tokenizer, options)
    if ON_GPU:
        results["peak_gpu_mb"] = torch.cuda.max_memory_allocated() // 2**20
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
