"""Time a training step beside the bare encoder's forward and backward pass on the same batches.

    OMP_NUM_THREADS=1 python scripts/benchmark_step.py data/conll04/train.json --encoder NAME

The step includes augmentation, the heads, the loss, clipping and the optimiser, and has no
adversarial pass. The bare encoder is transformers' own, in the same precision.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModel

from tercet.data import read_annotations
from tercet.modeling.collator import TripleCollator
from tercet.training.examples.augmentation import Augmenter
from tercet.training.loop.batches import plan_epoch
from tercet.training.loop.processes import describe, set_up
from tercet.training.loop.stepping import Stepper
from tercet.training.plan import Plan
from tercet.training.recipe import Recipe
from tercet.training.sources import TrainingData


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--encoder")
    parser.add_argument("--model", default="spn")
    parser.add_argument("--mixed-precision")
    parser.add_argument("--steps", type=int, default=40)
    options = parser.parse_args(arguments)

    data = TrainingData(read_annotations(options.data), options.data)
    asked = Recipe(model=options.model, encoder=options.encoder, adversarial=0.0)
    with set_up(options.mixed_precision, (), Path()) as accelerator:
        plan = Plan.make(data, asked, {}, accelerator)
        start, recipe = plan.start, plan.recipe
        augment = Augmenter(plan.passages, plan.examples, start.tokenizer, start.config)
        model = start.build(plan.documents)
        step = Stepper(model, start.tokenizer, plan.examples, recipe, accelerator, augment)
        bare = AutoModel.from_pretrained(start.source, dtype=torch.float32)
        bare.to(accelerator.device).train().get_input_embeddings().requires_grad_(False)
        collate = TripleCollator(start.tokenizer.pad_token_id)
        clock = time.process_time if accelerator.device.type == "cpu" else time.perf_counter
        steps = plan_epoch([e["length"] for e in plan.examples], step.step_size, 0, 0)
        seconds: Counter[str] = Counter()
        for number, positions in enumerate(steps[: options.steps + 1]):
            batch = collate(augment(positions, f"{recipe.seed} {number}"))
            inputs = {n: batch[n].to(accelerator.device) for n in ("input_ids", "attention_mask")}
            began = clock()
            with accelerator.autocast():
                loss = bare(**inputs)[0].float().square().mean()
            loss.backward()
            bare.zero_grad()
            loss.item()  # Waits for a GPU.
            between = clock()
            step(number, positions)
            if number:  # The first sets things up.
                seconds.update(bare=between - began, step=clock() - between, steps=1)
        ours, theirs = (1000 * seconds[name] / seconds["steps"] for name in ("step", "bare"))
        print(f"{start.source} on {describe(accelerator)}")
        print(f"a step {ours:.0f} ms, the bare encoder {theirs:.0f} ms: {ours / theirs:.2f} times")


if __name__ == "__main__":
    main()
