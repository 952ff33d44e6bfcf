"""One model trained into one folder: its plan, its loop and its summary."""

import logging
import random
from pathlib import Path
from typing import Any, NamedTuple

from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import OutOfMemoryError

from tercet.errors import TercetError, option
from tercet.modeling.origin import only_shapes
from tercet.publishing.summary import RunSummary
from tercet.training.examples.augmentation import Augmenter
from tercet.training.loop.checkpoints import Checkpoint, Progress
from tercet.training.loop.epochs import Loop
from tercet.training.loop.processes import describe
from tercet.training.loop.stepping import Stepper
from tercet.training.loop.validation import Gold, Validator
from tercet.training.output import save_model, start_afresh
from tercet.training.plan import Plan
from tercet.training.recipe import Recipe, is_few
from tercet.training.sources import TrainingData

logger = logging.getLogger(__name__)

TEXTS_TO_PROBE = 200
# Where validation cannot choose. SPN gives new texts low scores if it has learnt from few.
USUAL_THRESHOLD, UNSURE_THRESHOLD = 0.45, 0.2


class Run(NamedTuple):
    folder: Path
    resume: bool
    # False if `folder` holds a finished model that is to be resumed.
    unfinished: bool
    accelerator: Accelerator


def fit(data: TrainingData, recipe: Recipe, run: Run) -> None:
    """Leave the finished model in the folder. One that is there already must be of this plan."""
    folder, resume, unfinished, accelerator = run
    if not unfinished:
        finished = RunSummary.load(folder)
        plan = Plan.make(data, recipe, finished.settings, accelerator)
        plan.refuse_other_model(finished)
        logger.info("%s is a finished model already; there is nothing to resume.", folder)
        return
    begun = Checkpoint.identity_in(folder) if resume else {}
    plan = Plan.make(data, recipe, begun, accelerator)
    if data.is_last:
        accelerator.init_trackers(
            "tercet", {n: v for n, v in plan.settings.items() if v is not None}
        )
    try:
        model, progress = _train(plan, folder, bool(begun), accelerator)
    except OutOfMemoryError as error:
        raise TercetError(
            f"the device ran out of memory: try {option('gradient_checkpointing', True)}, or a "
            f"smaller {option('batch_size')} with more {option('gradient_accumulation')}"
        ) from error
    if accelerator.is_main_process:
        summary = _summary(data, plan, model.config, progress, describe(accelerator))
        with only_shapes(model.config):
            save_model(folder, model, plan.start.tokenizer, summary)
        _announce(folder, summary, plan.gold)
    accelerator.free_memory()  # Another stage may follow.
    accelerator.wait_for_everyone()


def _train(
    plan: Plan, folder: Path, resume: bool, accelerator: Accelerator
) -> tuple[Any, Progress]:
    """The model at its best epoch, calibrated."""
    recipe, tokenizer, config = plan.recipe, plan.start.tokenizer, plan.start.config
    set_seed(recipe.seed)
    model = plan.start.build(plan.documents)
    augment = None
    if recipe.augment:
        augment = Augmenter(plan.passages, plan.examples, tokenizer, config, plan.start.is_older)
    stepper = Stepper(model, tokenizer, plan.examples, recipe, accelerator, augment)
    checkpoint = Checkpoint(folder, plan.identity | {"processes": accelerator.num_processes})
    validator = Validator(model, tokenizer, plan.gold, recipe, accelerator)
    loop = Loop(model, stepper, validator, checkpoint, accelerator)
    if resume:
        loop.resume()
    elif accelerator.is_main_process:
        start_afresh(folder)

    logger.info(
        "Training %s on %s: %d epochs of %d steps (%s).",
        *(plan.start.architecture.upper(), recipe.encoder, recipe.epochs, stepper.steps_per_epoch),
        describe(accelerator),
    )
    progress = loop.run([example["length"] for example in plan.examples], recipe.seed)
    if config.coreference and plan.gold.can_tune and not plan.start.is_older:
        validator.tune_links()
        model.config.threshold, progress.best_scores = validator()
    if not plan.gold.can_tune:
        logger.info("Validation has too few unseen triples to choose the epoch and threshold by.")
        stated = [document for document in plan.split.training if document.triples]
        sample = random.Random(0).sample(stated, min(len(stated), TEXTS_TO_PROBE))
        # A model that is unsure even of its training texts needs a lower one than the usual.
        fitted, _ = Validator(
            model, tokenizer, Gold(sample, plan.report.relations), recipe, accelerator
        )()
        threshold = min(fitted, _usual_threshold(plan))
        model.config.threshold, progress.best_scores = validator(threshold)
    elif plan.gold.source == "teacher":
        # The best agreement comes at a high threshold, which drops true triples that the teacher
        # missed along with the false ones.
        model.config.threshold, progress.best_scores = validator(validator.break_even())
    model.config.calibration = validator.calibration()
    return model, progress


def _usual_threshold(plan: Plan) -> float:
    is_unsure = plan.start.is_new_spn and is_few(len(plan.examples), plan.start.config.coreference)
    # Validation on training texts asks for a model of those texts, of which it is sure.
    return UNSURE_THRESHOLD if is_unsure and plan.gold.source != "training" else USUAL_THRESHOLD


def _summary(
    data: TrainingData, plan: Plan, config: Any, progress: Progress, hardware: str
) -> RunSummary:
    return RunSummary(
        model=plan.start.architecture,
        encoder=data.origin or plan.start.source,
        data_name=data.name,
        validation_name=data.validation_name or data.name,
        held_out=data.validation is None,
        examples=[document.text for document in data.train.documents[: data.card_examples]],
        hardware=hardware,
        settings=plan.settings,
        digests={**plan.digests, **data.teaching.digests},
        tuned=plan.gold.can_tune,
        scored_on=plan.gold.source,
        taught_by=data.teaching.name,
        teacher_models=list(data.teaching.models),
        config=config.options(),
        relations=plan.report.relations,
        entity_types=plan.report.entity_types,
        data=plan.report.figures(),
        validation=progress.best_scores,
        threshold=config.threshold,
        calibration=config.calibration,
        best_epoch=progress.best_epoch,
        history=progress.history,
        seconds=progress.seconds,
    )


def _announce(folder: Path, summary: RunSummary, gold: Gold) -> None:
    scores = summary.validation
    described = gold.describe(summary.threshold, scores)
    logger.info("Saved epoch %d to %s: %s.", summary.best_epoch, folder, described)
    if scores["gold"] and not scores["f1"]:
        logger.warning(
            "Warning: this model found none of the validation triples, so it is of no use yet. "
            "It needs more data or more epochs; `tercet check` shows what it cannot learn."
        )
