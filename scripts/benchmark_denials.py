"""How often a model takes denials, plans and rumours for facts, and keeps the facts beside them.

    python scripts/benchmark_denials.py
    python scripts/benchmark_denials.py --model runs/conll04 --wordings conll04

Without --model, it trains on the demo's corpus less its denials.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import yaml

import tercet
from tercet.data import read_annotations
from tercet.demo import CORPUS, ENCODER, EPOCHS
from tercet.runtime.loading import as_extractor

WORDINGS = yaml.safe_load(Path(__file__).with_name("denial_wordings.yaml").read_bytes())
GROUPS = {
    "denied": "denials, plans and rumours taken for facts",
    "beside": "facts found beside one",
    "plain": "facts found in plain sentences",
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model")
    parser.add_argument("--wordings", choices=WORDINGS, default="demo")
    parser.add_argument("--no-augment", action="store_true")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    options = parser.parse_args(arguments)

    texts = read_annotations(CORPUS / "train.jsonl").documents
    model = options.model or tercet.train(
        [document for document in texts if not str(document.id).startswith("denial")],
        options.runs / f"denials{'-no-augment' * options.no_augment}",
        encoder=ENCODER,
        epochs=EPOCHS,
        adversarial=0,
        augment=not options.no_augment,
        resume=True,
    )
    extract = as_extractor(model)
    for group, meaning in GROUPS.items():
        found: Counter[bool] = Counter()
        for relation, given in WORDINGS[options.wordings].items():
            for wording, (s, o) in product(given[group], given["names"]):
                triples = extract(wording.format(s=s, o=o))
                facts = {
                    (t["subject"]["text"], t["relation"], t["object"]["text"]) for t in triples
                }
                found[bool(facts) if group == "denied" else (s, relation, o) in facts] += 1
        print(f"{meaning}: {found[True]} of {found.total()}")
    if options.wordings == "demo":
        denials = [d.text for d in read_annotations(CORPUS / "denials.jsonl").documents]
        fooled = sum(map(bool, extract(denials)))
        print(f"the demo's own denials taken for facts: {fooled} of {len(denials)}")
        print(f"test F1: {100 * tercet.evaluate(extract, CORPUS / 'test.jsonl')['f1']:.1f}")


if __name__ == "__main__":
    main()
