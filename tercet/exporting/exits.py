"""Fitting exits to a sample of a corpus: windows without a triple leave the encoder by them."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from torch import nn

from tercet.core.batching import text_chunks
from tercet.core.extractor import Extractor
from tercet.data.annotations import counted, listed
from tercet.errors import TercetError, option
from tercet.exporting.answers import FEWEST_NEAR, FOLDS, Answer, answers_for, read_sample
from tercet.exporting.cuts import SHARE_TO_KEEP, Choice, Cutter
from tercet.exporting.graph_files import save_graph, simplified
from tercet.exporting.int8 import quantise
from tercet.exporting.probes import fit_probes
from tercet.exporting.stages import save_stages
from tercet.exporting.tracing import trace
from tercet.exporting.variations import variations
from tercet.runtime.graphs import Inputs, OnnxBackend
from tercet.runtime.manifest import Skipping, probe_files
from tercet.runtime.sessions import open_session
from tercet.runtime.skipping import Exit, SkippingExtractor, States

logger = logging.getLogger(__name__)

# With fewer, a single loss is more than the share that may be lost.
FEWEST_TRIPLES = 100
# A smaller gain is not worth a lost triple.
LEAST_SPEED = 1.1
# Of each fold.
CHARACTERS_TO_TIME = 80_000


def exit_depths(config: Any) -> list[int]:
    """The numbers of layers after which an exit is tried."""
    if config.coreference:
        logger.warning("The export skips nothing: this model links mentions across all windows.")
        return []
    layers = config.encoder_config.num_hidden_layers
    return sorted({0, layers // 3, 2 * layers // 3})


def fit_exits(
    graph: ir.Model,
    depths: Sequence[int],
    pipeline: Any,
    texts: Sequence[str],
    int8: bool,
    folder: Path,
    drafts: Path,
) -> Skipping | None:
    """Writes the probes into `folder`, unless skipping gains nothing on `texts`."""
    config, tokenizer = pipeline.model.config, pipeline.tokenizer
    reading = (tokenizer, config, tokenizer.pad_token_id)

    def backend(cut_at: Sequence[int], name: str) -> OnnxBackend:
        (drafts / name).mkdir()
        return OnnxBackend(save_stages(graph, cut_at, drafts / name))

    logger.info("Fitting the export to the sample. On one core, that takes a minute or more.")
    plain = Extractor(backend([], "plain"), *reading)
    answers = read_sample(plain, texts)
    triples = _count_triples(answers, config.relations)
    share = fmean(answer.triples.any() for answer in answers if answer.is_typical)
    basis = (config.threshold, round(share, 5))
    staged = SkippingExtractor(backend(depths, "tried"), *reading, [], *basis)
    varied = answers_for(plain, list(variations(answers, plain.windower)))
    probes, scores = _fit_each_exit(staged, [*answers, *varied], len(depths), int8, drafts)
    cutter = Cutter(answers, scores[:, : len(answers)])
    choice = cutter.choose(depths, config.encoder_config.num_hidden_layers)
    if choice:
        layers, paths = [depths[at] for at in choice.exits], probe_files(len(choice.exits))
        for at, name in zip(choice.exits, paths, strict=True):
            save_graph(probes[at], folder / name)
        exits = [Exit(open_session(folder / n), c) for n, c in zip(paths, choice.cuts, strict=True)]
        fast = SkippingExtractor(backend(layers, "chosen"), *reading, exits, *basis)
        speed = _speed(plain, fast, choice, texts)
        if speed >= LEAST_SPEED:
            kept = dict(zip(config.relations, choice.kept.tolist(), strict=True))
            skipping = Skipping(
                *basis, layers, choice.cuts.tolist(), round(speed, 2), triples, kept
            )
            _report(skipping)
            return skipping
        del fast, exits  # Windows cannot remove a file that is mapped.
        for name in paths:
            (folder / name).unlink()
    logger.warning(
        "The export skips nothing: with %s of the triples kept, skipping gains no speed on this "
        "sample, in which %s of the windows hold one.",
        *(f"{SHARE_TO_KEEP:.0%}", f"{share:.0%}"),
    )
    return None


def _count_triples(answers: Sequence[Answer], relations: Sequence[str]) -> dict[str, int]:
    triples = {name: sum(int(a.triples[i]) for a in answers) for i, name in enumerate(relations)}
    if (total := sum(triples.values())) < FEWEST_TRIPLES:
        raise TercetError(
            f"the sample is too small: the model finds {counted(total, 'triple')} in it, and it "
            f"takes {FEWEST_TRIPLES} to show that skipping keeps {SHARE_TO_KEEP:.0%}. Give more "
            f"texts as {option('corpus')}, or leave that out"
        )
    if len({answer.fold for answer in answers if answer.triples.any()}) < FOLDS:
        raise TercetError(
            "the sample is too small: its triples are in too few documents to fit to some and "
            f"measure on others. Give more texts as {option('corpus')}, or leave that out"
        )
    return triples


def _fit_each_exit(
    staged: SkippingExtractor, answers: Sequence[Answer], exits: int, int8: bool, drafts: Path
) -> tuple[list[ir.Model], np.ndarray]:
    """The graph of each exit's probes, and their scores `(exits, windows, relations)`."""
    windows, graphs, scores = [answer.window for answer in answers], [], []
    states: States = {}
    for stage in range(exits):
        for batch in staged.batches(windows):
            staged.advance(stage, batch, states)
        probes, own = fit_probes(answers, [states[id(window)] for window in windows])
        samples = [
            {"states": states[id(window)][None], "token_shapes": window.token_shapes[None]}
            for window in windows[:: len(windows) // 200 + 1]
        ]
        (folder := drafts / f"probe-{stage}").mkdir()
        graphs.append(_as_graph(probes, samples, int8, folder))
        scores.append(own)
    return graphs, np.array(scores)


def _as_graph(probes: nn.Module, samples: list[Inputs], int8: bool, drafts: Path) -> ir.Model:
    example = {name: torch.from_numpy(table) for name, table in samples[0].items()}
    graph = simplified(trace(probes, example, ["scores"], drafts / "traced.onnx"), drafts)
    if int8:
        quantise(graph, samples, drafts)
    return graph


def _speed(
    plain: Extractor, fast: SkippingExtractor, choice: Choice, texts: Sequence[str]
) -> float:
    """From strings to triples, each fold with the probes and cuts that it had no part in."""
    seconds, exits = np.zeros(2), fast.exits
    for fold, cuts in enumerate(choice.cuts_by_fold):
        only = slice(fold, fold + 1)
        fast.exits = [Exit(each.probe, own, only) for each, own in zip(exits, cuts, strict=True)]
        part = next(text_chunks(texts[fold::FOLDS], CHARACTERS_TO_TIME))
        for arm, extractor in enumerate((plain, fast)):
            started = time.process_time()
            extractor(part)
            seconds[arm] += time.process_time() - started
    return float(seconds[0] / seconds[1])


def _report(skipping: Skipping) -> None:
    kept, triples = skipping.kept, skipping.triples
    logger.info(
        "On documents that it was not fitted to, skipping gives %.1f times the speed, and keeps "
        "%s of %s (%s): %s.",
        skipping.speed,
        f"{sum(kept.values()):,}",
        counted(sum(triples.values()), "triple"),
        f"{sum(kept.values()) / sum(triples.values()):.1%}",
        listed(f"{name} {kept[name]:,} of {count:,}" for name, count in triples.items()),
    )
    if rare := [name for name, count in triples.items() if count < FEWEST_NEAR]:
        logger.info(
            "The sample holds few triples of %s, so the windows that came nearest to one also "
            "set the cuts. A larger sample would show better how many are kept.",
            listed(rare),
        )
