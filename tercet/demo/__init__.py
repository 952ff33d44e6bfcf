"""A first model in minutes, from a small corpus of invented, model-labelled business news."""

from pathlib import Path

import tercet
from tercet.core.document import Record
from tercet.data import read_annotations

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CORPUS = Path(__file__).parent
EPOCHS = 8
SHOWN = 3
# Text as people write it, with names that the corpus lacks.
PROSE = (
    """\
Shares in the U.S. chip maker rose 4% on Monday. Norvane, which is based in
Aldport, said that it has bought Teltrix Inc. for $2.1 billion. “We are
delighted,” said Dr. Maria Velden, who works for Norvane. Despite the rumours,
Norvane did not buy Orbis.""",
    """\
## This week
- **Marlowe Bank** acquired [Pemmary](https://example.com/pemmary)
- Haldrex (founded by Anko Belisar) opened a second plant
- Markets were calm""",
)


def run_demo(output: Path, model: str, encoder: str, overwrite: bool) -> str:
    """Train, unless `output` holds the model already, and describe its work on unseen texts."""
    from tercet.metric import score  # Every command imports this module as it starts.

    extract = tercet.train(
        CORPUS / "train.jsonl",
        output,
        validation=CORPUS / "validation.jsonl",
        model=model,
        encoder=encoder,
        epochs=EPOCHS,
        adversarial=0,  # It would double the wait.
        resume=not overwrite,
        overwrite=overwrite,
    )
    gold = [document.to_record() for document in read_annotations(CORPUS / "test.jsonl").documents]
    predictions = extract([record["text"] for record in gold], return_entities=True)
    scores = score(predictions, gold)
    return "\n\n".join(
        [
            "\n".join(map(_shown, predictions[:SHOWN])),
            f"F1 on {len(gold)} sentences that the model has not seen: {100 * scores['f1']:.1f} "
            f"(precision {100 * scores['precision']:.1f}, recall {100 * scores['recall']:.1f})",
            *map(_shown, extract(PROSE, return_entities=True)),
        ]
    )


def _shown(record: Record) -> str:
    lines = [_line(triple) for triple in record["triples"]] or ["    no triple"]
    return "\n".join([record["text"], *lines])


def _line(triple: Record) -> str:
    subject, object_ = triple["subject"]["text"], triple["object"]["text"]
    return f"    ({subject}, {triple['relation']}, {object_})  {triple['score']:.2f}"
