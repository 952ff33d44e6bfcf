"""Any number of made-up records for the benchmarks, from seed 0.

Each has two triples. Half of the mentions name one of a thousand common entities and the rest are
nearly all new, so most edges are distinct, which is the costly case.
"""

import random
from collections.abc import Iterator

from tercet.core.document import Record

SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
SENTENCES = (
    ("ORG", " agreed on Monday to buy ", "ORG", "acquired"),
    ("PER", " has been the chief executive of ", "ORG", "works_for"),
    ("ORG", " will keep its head office in ", "LOC", "based_in"),
)


def new_name(rng: random.Random, kind: str) -> str:
    word = "".join(rng.choices(SYLLABLES, k=4)).title()
    if kind == "PER":
        return f"{''.join(rng.choices(SYLLABLES, k=2)).title()} {word}"
    return word + rng.choice(("", "", " Systems", " Inc.")) if kind == "ORG" else word


def predictions(count: int) -> Iterator[Record]:
    rng = random.Random(0)
    common = {kind: [new_name(rng, kind) for _ in range(333)] for kind in ("ORG", "PER", "LOC")}

    def mention(kind: str, start: int) -> Record:
        name = rng.choice(common[kind]) if rng.random() < 0.5 else new_name(rng, kind)
        return {"text": name, "start": start, "end": start + len(name), "type": kind}

    for number in range(count):
        text, triples = "", []
        entities: list[Record] = []
        for first, middle, second, relation in rng.choices(SENTENCES, k=2):
            subject = mention(first, len(text))
            object_ = mention(second, subject["end"] + len(middle))
            text += f"{subject['text']}{middle}{object_['text']}, it said in a statement. "
            entities += subject, object_
            score = round(rng.uniform(0.5, 1), 4)
            triples.append(
                {"subject": subject, "relation": relation, "object": object_, "score": score}
            )
        yield {"id": f"doc-{number}", "text": text, "entities": entities, "triples": triples}


def gold(count: int) -> Iterator[Record]:
    """The fifth of the predictions that score lowest are the wrong way round."""
    for record in predictions(count):
        for triple in record["triples"]:
            if triple.pop("score") < 0.6:
                triple["subject"], triple["object"] = triple["object"], triple["subject"]
        yield record
