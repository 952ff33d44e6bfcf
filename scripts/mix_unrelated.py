"""Mix sentences that state no relation into a data set's splits, as real documents have them.

    python scripts/mix_unrelated.py data/conll04 unrelated.jsonl data/conll04-mixed

It writes train.json and dev.json with them, and unrelated-test.json for benchmark_ordinary_text.py.
"""

import argparse
import random
from pathlib import Path

import tercet
from tercet.data import read_annotations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("data", "unrelated", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--test", type=int, default=814, help="sentences kept for testing")
    parser.add_argument("--dev", type=int, default=400, help="sentences for validation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--in-order", action="store_true", help="test on the end of the file")
    options = parser.parse_args()

    calm = read_annotations(options.unrelated).documents
    # A corpus is often sorted by source, so that its end is another kind of text than its start.
    if not options.in_order:
        random.Random(options.seed).shuffle(calm)
    dev, test = len(calm) - options.test - options.dev, len(calm) - options.test
    for split, added in (("train", calm[:dev]), ("dev", calm[dev:test])):
        documents = read_annotations(options.data / f"{split}.json").documents
        tercet.convert(documents + added, output=options.output / f"{split}.json")
    tercet.convert(calm[test:], output=options.output / "unrelated-test.json")


if __name__ == "__main__":
    main()
