"""Time each feature through each interface, on a small and a large input, beside a yardstick.

    python scripts/benchmark_features.py --export EXPORT --model MODEL --schema SCHEMA \\
        --corpus articles.jsonl --printed runs/articles
    python scripts/benchmark_features.py export --export EXPORT --corpus articles.jsonl \\
        --ways command --cores 1 2 --items 2000

By default it runs every feature whose inputs are given. Each way runs in a new process. "Small" is
the CPU time from its start to the first result. The rates are of the large input, less what a
second small one takes. A server's clients are not counted. Runs on Linux.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from benchmark_serving import CLIENTS
from feature_ways import FEATURES, Work
from generated_records import gold, predictions

_PRINTED = {"pdf": "pdf-chromium", "html": "html"}
_LAST_WORD = re.compile(r"(?<=[a-z]{3})\.(?=\s|$)")


def articles(corpus: str) -> Iterator[dict[str, str]]:
    """Without end. A later round adds a year to each sentence, or a model would remember it."""
    from tercet.data.corpus import open_corpus

    texts = [each.text for each in open_corpus(corpus)]
    for round_ in count():
        stop = f" in {1990 + round_}." if round_ else "."
        yield from ({"text": _LAST_WORD.sub(stop, text)} for text in reversed(texts))


def write_input(folder: Path, unit: str, size: int, options: argparse.Namespace) -> int:
    """Returns the number of items, of which a folder of documents may have fewer."""

    def write(name: str, rows: Iterable[object]) -> None:
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    folder.mkdir()
    if unit == "articles":
        write("corpus", islice(articles(options.corpus), size))
    elif unit == "records":
        write("gold.jsonl", gold(size))
        write("found.jsonl", predictions(size))
    else:
        (folder / "corpus").mkdir()
        files = sorted((options.printed / _PRINTED[unit]).iterdir())[:size]
        return len([shutil.copy(path, folder / "corpus") for path in files])
    return size


def cpu_seconds(own: bool) -> float:
    """Of all that this process has started, ended or not, and if `own` of itself."""
    times = os.times()
    seconds = sum(times[2:4]) + own * sum(times[:2])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


def command(template: str, options: argparse.Namespace, at: Path) -> None:
    with TemporaryDirectory() as folder:
        values = vars(options) | {"at": at, "out": Path(folder, "output")}
        words = [word.format(**values) for word in template.split()]
        subprocess.run([sys.executable, "-m", "tercet", *words], check=True)


def measure(name: str, way_name: str, folder: Path, options: argparse.Namespace) -> None:
    """In the way's own process."""
    feature = FEATURES[name]
    way = feature.ways[way_name]
    options.run = getattr(options, feature.needs[0]) if feature.needs else None
    own = not isinstance(way, str) and not way_name.startswith("server")

    def timed(work: Callable[[Path], object], size: str) -> tuple[float, float]:
        cpu, wall = cpu_seconds(own), time.perf_counter()
        reported = work(folder / size)
        if isinstance(reported, float):
            return reported, reported
        return cpu_seconds(own) - cpu, time.perf_counter() - wall

    with ExitStack() as stack:
        works: Work = (
            iter([partial(command, way, options)]) if isinstance(way, str) else way(options)
        )
        stack.callback(list, works)  # Lets it tidy up.
        again = timed(work := next(works), "small")
        small = cpu_seconds(own)
        if not isinstance(way, str):
            again = timed(work, "small")
        cpu, wall = (a - b for a, b in zip(timed(work, "large"), again, strict=True))
    whose = [resource.RUSAGE_CHILDREN, *[resource.RUSAGE_SELF] * own]
    peak = max(resource.getrusage(each).ru_maxrss for each in whose) / 2**10
    (folder / "result").write_text(json.dumps([small, cpu, wall, peak]))


def figure(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:#.3g}"


def run(name: str, folder: Path, options: argparse.Namespace) -> None:
    feature = FEATURES[name]
    few, many = feature.sizes[0], options.items or feature.sizes[1]
    few = write_input(folder / "small", feature.unit, few, options)
    many = write_input(folder / "large", feature.unit, many, options)
    first = None
    for way in (each for each in feature.ways if each in (options.ways or feature.ways)):
        for cores in options.cores:
            done = subprocess.run(
                [sys.executable, *sys.argv, "--measure", name, way, str(folder)],
                capture_output=True,
                text=True,
                preexec_fn=partial(
                    os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[-cores:]
                ),
            )
            if done.returncode:
                sys.exit(f"{done.stderr}\n{name} failed by way of {way}")
            small, cpu, wall, peak = json.loads((folder / "result").read_text())
            cpu, wall = max(cpu, 0.001), max(wall, 0.001)  # Too small an input leaves only noise.
            first = first or cpu
            print(
                f"| {name}, {many:,} {feature.unit} | {way} | {cores} | {small:.1f} "
                f"| {figure((many - few) / cpu)} | {cpu / first:.2f} "
                f"| {figure((many - few) / wall)} | {cpu / wall:.2f} | {peak:,.0f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("features", nargs="*", help=", ".join(FEATURES))
    parser.add_argument("--export", help="a folder from `tercet export`")
    parser.add_argument("--model", help="a trained model, to run on torch")
    parser.add_argument("--schema")
    parser.add_argument("--corpus", help="articles, which are taken from the last to the first")
    parser.add_argument("--printed", type=Path, help="a folder from print_articles.py")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--ways", nargs="+", help="only these")
    parser.add_argument("--items", type=int, help="in the large input")
    parser.add_argument("--clients", type=int, default=CLIENTS, help="of a server")
    parser.add_argument("--cores", type=int, nargs="+", default=[1])
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        name, way, folder = options.measure
        return measure(name, way, Path(folder), options)

    possible = [n for n, f in FEATURES.items() if all(getattr(options, need) for need in f.needs)]
    if others := [name for name in options.features if name not in possible]:
        parser.error(f"{others[0]} is no feature, or lacks an input; these can run: {possible}")
    os.environ.pop("OMP_NUM_THREADS", None)  # --cores decides.
    print(
        "| Feature | Way | Cores | Small, s | Items a CPU second | CPU time over the first row's "
        "| Items a second | Cores busy | Largest process, MiB |\n|---|---|" + "--:|" * 7
    )
    for name in options.features or possible:
        with TemporaryDirectory() as folder:
            run(name, Path(folder), options)
    return None


if __name__ == "__main__":
    main()
