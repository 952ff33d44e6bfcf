"""The options that `train` and `check` share, so that a check predicts the run."""

from pathlib import Path
from typing import Any

from tercet.cli.options import option, panel
from tercet.errors import TercetError

SETTINGS = "Settings (these win over the recipe)"
RECIPE = {"recipe": option(Path, "A YAML file of settings.", metavar="FILE")} | panel(
    SETTINGS,
    model=option(str, "The architecture. Default: spn.", metavar="spn|sdn"),
    encoder=option(
        str,
        "A pretrained encoder, or a trained Tercet model to go on from: a Hub id or a folder. "
        "Default: chosen by the language, the data's size and the device.",
        metavar="NAME",
    ),
    config=option(list[str], "A model option, such as window_size=256.", metavar="NAME=VALUE"),
)


def parse_config(pairs: list[str] | None) -> dict[str, Any]:
    import yaml  # Slow to import.

    options = {}
    for pair in pairs or ():
        name, _, value = pair.partition("=")
        try:
            options[name] = yaml.safe_load(value)
        except yaml.YAMLError:
            options[name] = value
        if options[name] is None:
            raise TercetError(f"--config takes NAME=VALUE, not {pair!r}")
    return options
