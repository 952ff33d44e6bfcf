"""A student learns a teacher's answers. Then it goes on with the user's own labels alone."""

import logging
import shutil
from dataclasses import asdict, replace
from statistics import fmean

from tercet.publishing.summary import RunSummary
from tercet.training.default_encoder import student_encoder
from tercet.training.fitting import Run, fit
from tercet.training.holdout import HELD_OUT_BELOW, rank
from tercet.training.loop.checkpoints import Checkpoint, refuse_changes
from tercet.training.output import needs_training, start_afresh, student_folder, teacher_folder
from tercet.training.plan import MACHINE_SETTINGS, digest
from tercet.training.recipe import Recipe
from tercet.training.sources import Teaching, TrainingData
from tercet.training.transfer.teacher import Teacher

logger = logging.getLogger(__name__)

# On a CPU, a schema's student sees about this many texts, over all its epochs.
TEXTS_SEEN, FEWEST_EPOCHS = 12_000, 3
# What one slow core trains MiniLM on in a minute.
TEXTS_A_MINUTE = 800
_ALL_GIVEN = "the teacher, the settings or the training data"


def distil(teacher: Teacher, name: str, data: TrainingData, recipe: Recipe, run: Run) -> None:
    """`name` is that of the teacher's answers. `data` may have no training texts."""
    folder, resume, unfinished, accelerator = run
    annotated = [*data.train.documents, *(data.validation.documents if data.validation else ())]
    texts = teacher.sample(annotated, recipe.seed)
    settings = {n: value for n, value in asdict(recipe).items() if n not in MACHINE_SETTINGS}
    digests = {_ALL_GIVEN: digest(annotated, teacher.identity, texts, settings)}
    finished = None if unfinished else RunSummary.load(folder)
    if finished and _ALL_GIVEN in finished.digests:
        refuse_changes({_ALL_GIVEN: finished.digests[_ALL_GIVEN]}, digests)
        logger.info("%s is a finished model already; there is nothing to resume.", folder)
        return
    begun = finished.settings if finished else Checkpoint.identity_in(folder) if resume else {}
    if accelerator.is_main_process and not resume:
        shutil.rmtree(student_folder(folder), ignore_errors=True)
        start_afresh(folder)

    is_quick, then = bool(teacher.models) and accelerator.device.type == "cpu", ""
    if teacher.models and not recipe.encoder:
        recipe = replace(recipe, encoder=student_encoder(texts))
        if is_quick and not recipe.epochs:
            then = f" Learning them takes about {TEXTS_SEEN // TEXTS_A_MINUTE} more on one core."
    teacher.announce(texts, then)
    answers = teacher.label(texts, recipe.validation_share, teacher_folder(folder))
    first = _quick(recipe, len(answers.documents)) if is_quick else recipe
    if teacher.models:  # Thinning spared the texts of low rank, so that they can all be held out.
        low = fmean(rank(d.text) < recipe.validation_share for d in answers.documents)
        first = replace(
            first, validation_share=round(min(max(low, recipe.validation_share), 0.5), 3)
        )

    data = replace(data, teaching=Teaching(name, teacher.models, digests))
    if not data.train.documents:
        fit(replace(data, train=answers, name=name, is_taught=True), first, run)
    elif begun and HELD_OUT_BELOW not in begun:  # An older run, which mixed the two.
        fit(replace(data, mixed_in=answers.documents), recipe, run)
    else:
        student = student_folder(folder)
        unfinished = not resume or needs_training(student, resume, overwrite=False)
        logger.info("Stage 1 of 2: the teacher's answers.")
        alone = TrainingData(answers, name, is_taught=True, is_last=False)
        fit(alone, first, Run(student, resume, unfinished, accelerator))
        logger.info("Stage 2 of 2: your own labels.")
        origin = recipe.encoder or RunSummary.load(student).encoder
        fit(replace(data, origin=origin), replace(recipe, encoder=str(student)), run)


def _quick(recipe: Recipe, texts: int) -> Recipe:
    usual = recipe.epochs_for(texts)
    epochs = recipe.epochs or min(max(round(TEXTS_SEEN / texts), FEWEST_EPOCHS), usual)
    return replace(recipe, epochs=epochs, adversarial=recipe.adversarial or 0.0)
