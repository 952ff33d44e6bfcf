"""The output folder: what may be written over, and the finished model."""

import shutil
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from tercet.errors import TercetError
from tercet.training.card import write_card
from tercet.training.checkpoints import Checkpoint, flush_to_disk
from tercet.training.summary import RunSummary


def needs_training(output: Path, resume: bool, overwrite: bool) -> bool:
    """Refuse a folder that holds something to lose. False if a resumed run has already ended."""
    if output.exists() and not output.is_dir():
        raise TercetError(f"{output} is a file; the output must be a folder")
    if overwrite or not output.exists():
        return True
    if Checkpoint.path_in(output).exists():
        if resume:
            return True
        raise TercetError(f"{output} holds an unfinished run: use --resume, or --overwrite")
    if (output / "config.json").exists():
        if resume:
            return False
        raise TercetError(f"{output} holds a finished model: choose another, or use --overwrite")
    if (output / "README.md").exists() or any(output.glob("*.py")):
        raise TercetError(
            f"{output} holds a README.md or Python files, which a model could replace: "
            "choose another folder, or use --overwrite"
        )
    return True


def save_model(output: Path, model: Any, tokenizer: Any, summary: RunSummary) -> None:
    """The checkpoint goes last, so that a run killed at any point here can still resume."""
    checkpoints = Checkpoint.path_in(output).parent
    staging = checkpoints / "model"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        tokenizer.save_pretrained(staging)
        model.save_pretrained(staging)
        summary.save(staging)
        write_card(staging, summary)
        files = sorted(staging.iterdir(), key=lambda file: file.name == "config.json")
        for file in files:
            flush_to_disk(file)
    except (OSError, SafetensorError) as error:
        shutil.rmtree(staging, ignore_errors=True)
        raise TercetError(
            f"cannot write the model to {output}: {error}. Make room and finish with --resume"
        ) from error
    # Without its config, a half-replaced folder cannot be taken for a model.
    (output / "config.json").unlink(missing_ok=True)
    for file in files:
        file.replace(output / file.name)
    shutil.rmtree(checkpoints)
