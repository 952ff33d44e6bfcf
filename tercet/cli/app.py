"""The command's entry point: its subcommands, its messages and its exit status."""

import logging
import sys

import typer

from tercet.errors import TercetError

app = typer.Typer(
    help="Train a model that turns text into (subject, relation, object) triples, and run it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    logger = logging.getLogger("tercet")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="tercet")
    except (TercetError, OSError) as error:
        sys.exit(f"error: {error}")
