"""`tercet demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from tercet.demo import ENCODER, run_demo


def demo(
    output: Annotated[Path, Option(metavar="DIR", help="Where the model goes.")] = Path(
        "runs/demo"
    ),
    model: Annotated[str, Option(metavar="spn|sdn", help="The architecture.")] = "spn",
    encoder: Annotated[str, Option(metavar="NAME", help="A Hub id or a folder.")] = ENCODER,
    overwrite: Annotated[bool, Option("--overwrite", help="Train again from the start.")] = False,
) -> None:
    """Train a small model on a built-in corpus and show the triples that it finds."""
    print(run_demo(output, model, encoder, overwrite))
    print(f"\nThe model is in {output}. Try it:")
    print(f"    echo 'Norvane bought Teltrix.' | tercet predict {shlex.quote(str(output))} -")
