"""`tercet export`."""

from pathlib import Path
from typing import Any

import tercet
from tercet.cli.groups import OVERWRITE, reading_corpus
from tercet.cli.options import REQUIRED, argument, option, switch, takes


@takes(
    model=argument("MODEL", "A trained model: a folder or Hub id."),
    output=option(Path, "The folder to write. An earlier export is replaced.", REQUIRED),
    int8=switch("8-bit weights: a quarter of the size, twice the speed."),
    corpus=option(
        str,
        "A sample of your documents, without labels. The export learns from it to skip text that "
        "holds no triple.",
        metavar="SAMPLE",
    ),
    keep_spellings=switch("Keep an older model's words of its training text."),
    overwrite=OVERWRITE,
    **reading_corpus(without=("keep_field",)),
)
def export(**options: Any) -> None:
    """Write a model as ONNX, to run without torch. It is checked against its source."""
    tercet.export(**options)
