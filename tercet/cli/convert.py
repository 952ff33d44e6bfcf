"""`tercet convert`."""

from pathlib import Path
from typing import Any

import tercet
from tercet.cli.groups import OVERWRITE, READING_ANNOTATIONS
from tercet.cli.options import argument, option, takes
from tercet.data.converting import Target


@takes(
    data=argument("DATA", "A file, a brat folder, or a Hub dataset such as owner/name:test."),
    output=option(
        Path,
        "The file to write, or a folder for brat; standard output by default.",
        flags=["--output", "-o"],
    ),
    to=option(Target, "The format to write.", "records", case_sensitive=False),
    overwrite=OVERWRITE,
    **READING_ANNOTATIONS,
)
def convert(output: Path | None, **options: Any) -> None:
    """Rewrite annotated data as Tercet records, or for an annotation tool."""
    tercet.convert(output=output or "-", **options)
