"""The command's entry point: its subcommands, its messages and its exit status."""

import logging
import sys

import transformers
import typer

from tercet.cli.check import check
from tercet.cli.convert import convert
from tercet.cli.demo import demo
from tercet.cli.evaluate import evaluate
from tercet.cli.graph import graph
from tercet.cli.predict import predict
from tercet.cli.push import push
from tercet.cli.report import report
from tercet.cli.score import score
from tercet.cli.train import train
from tercet.errors import TercetError

app = typer.Typer(
    help="Train a model that turns text into (subject, relation, object) triples, and run it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo, check, convert, train, evaluate, predict, score, report, graph, push):
    app.command()(command)


def main() -> None:
    logger = logging.getLogger("tercet")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # Its reports of unused pretraining heads, and its bars for each load, only alarm.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        app(prog_name="tercet")
    except (TercetError, OSError) as error:
        sys.exit(f"error: {error}")
