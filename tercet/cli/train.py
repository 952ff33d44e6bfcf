"""`tercet train`."""

from pathlib import Path
from typing import Any

import tercet
from tercet.cli.groups import READING_ANNOTATIONS, VISIBILITY, reading_corpus
from tercet.cli.options import REQUIRED, option, panel, switch, takes
from tercet.cli.recipe_options import RECIPE, SETTINGS, parse_config

_SETTINGS = panel(
    SETTINGS,
    layers=option(int, "Keep only the lowest N layers of the encoder, for speed.", metavar="N"),
    epochs=option(int, "Default: chosen from the data's size."),
    batch_size=option(int, "Windows in a batch, on each process."),
    gradient_accumulation=option(int, "Batches in a step."),
    learning_rate=option(float, "The encoder's peak rate."),
    head_learning_rate=option(float, "The peak rate of the rest."),
    mixed_precision=option(str, "no, bf16 or fp16."),
    gradient_checkpointing=option(bool, "Less memory, for more time."),
    seed=option(int, "Default: 0."),
    augment=option(
        bool,
        "Vary punctuation and names on each pass. Default: on.",
        flags=["--augment/--no-augment"],
    ),
    adversarial=option(
        float, "How far a step's second pass moves the embeddings. 0 halves the time."
    ),
    keep_labels=option(
        bool,
        "Keep a trained model's labels that the data lacks. Default: on, but for a starter.",
        flags=["--keep-labels/--no-keep-labels"],
    ),
)
_DISTILLATION = panel(
    "Distillation",
    teacher=option(
        str, "A schema or a model whose answers on --unlabelled are learnt.", metavar="MODEL"
    ),
    unlabelled=option(str, "Texts for the teacher, as `predict` reads them.", metavar="CORPUS"),
    sample=option(
        int, "The most sentences to label. Default: 6,000 for a schema, else 50,000.", metavar="N"
    ),
)
_PUBLISHING = panel(
    "Publishing",
    card_examples=option(int, "Quote N training texts in the model card.", 0, min=0, metavar="N"),
    push_to_hub=option(str, "Upload the finished model.", metavar="REPO"),
    **VISIBILITY,
)


@takes(
    train=option(list[str], "A file, a folder or a Hub dataset id. Repeatable.", metavar="DATA"),
    output=option(Path, "The folder of the finished model.", REQUIRED, metavar="DIR"),
    validation=option(
        str, "Chooses the epoch and threshold. Default: a held-out share.", metavar="DATA"
    ),
    resume=switch("Go on from the last checkpoint."),
    overwrite=switch("Replace the model or run that the output holds."),
    trackers=option(
        list[str], "Log to tensorboard, wandb, ...", metavar="NAME", flags=["--tracker"]
    ),
    **RECIPE,
    **_SETTINGS,
    **READING_ANNOTATIONS,
    **_DISTILLATION,
    **reading_corpus(without=("id_field", "keep_field")),
    **_PUBLISHING,
)
def train(config: list[str] | None, trackers: list[str] | None, **options: Any) -> None:
    """Fine-tune a model on annotated texts."""
    from tercet.training.loop.processes import tear_down

    tercet.train(config=parse_config(config), trackers=trackers or (), **options)
    tear_down()
