"""The command's entry point: its subcommands, its messages and its exit status.

Every command's module is imported here, so each imports what is slow inside its function.
"""

import logging
import os
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from tercet.errors import TercetError, command_line

# Each is a function in the module of its name.
COMMANDS = {
    "Extract triples": ("predict", "graph", "serve"),
    "Prepare data": ("check", "convert", "suggest", "label"),
    "Make a model": ("demo", "train", "export", "push"),
    "Measure a model": ("evaluate", "score", "report"),
}


class _BareSwitches:
    """Shows nothing after a switch, where typer would show its type as if it took a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if isinstance(parameter, TyperOption) and parameter.is_flag:
                parameter.metavar = ""
        return parameters


class _Command(_BareSwitches, TyperCommand): ...


class _Group(_BareSwitches, TyperGroup): ...


app = typer.Typer(
    cls=_Group,
    help="Turn documents into a graph of (subject, relation, object) triples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _advise_flags(context: typer.Context) -> None:
    context.with_resource(command_line())


for panel, names in COMMANDS.items():
    for name in names:
        command = getattr(import_module(f"tercet.cli.{name}"), name)
        app.command(cls=_Command, rich_help_panel=panel)(command)


def main() -> None:
    logger = logging.getLogger("tercet")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # transformers' reports of unused pretraining heads, and its bars for each load, only alarm.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        app(prog_name="tercet")
    except (TercetError, OSError) as error:
        sys.exit(f"error: {error}")
