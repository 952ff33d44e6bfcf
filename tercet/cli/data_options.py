"""The options of every command that reads annotated data."""

from typing import Annotated

import typer

from tercet.data import FORMATS

FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help=f"The data's format, if it is not to be recognised: {', '.join(FORMATS)}.",
    ),
]
SkipInvalidOption = Annotated[
    bool,
    typer.Option("--skip-invalid", help="Leave out malformed rows and count them; do not stop."),
]
