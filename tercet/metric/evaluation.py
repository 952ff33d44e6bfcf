"""`tercet.evaluate` and `tercet.score`."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from tercet.core.document import Document
from tercet.data import AnnotationOptions, AnnotationStream, Source, read_annotations
from tercet.data.annotations import counted, listed
from tercet.data.disk_list import on_disk
from tercet.errors import TercetError, option
from tercet.metric.pairing import iter_pairs
from tercet.metric.scorer import Scorer, choose_mode
from tercet.metric.threshold import (
    LOWEST_THRESHOLD,
    Ranking,
    above,
    best_point,
    point_for_precision,
)
from tercet.metric.triple_f1.facts import read_facts
from tercet.metric.triple_f1.matching import Mode, match_text
from tercet.metric.triple_f1.scores import Scores

if TYPE_CHECKING:
    from tercet.runtime.loading import Model

logger = logging.getLogger(__name__)


def evaluate(
    model: "Model",
    data: Source,
    *,
    mode: Mode | None = None,
    threshold: float | None = None,
    precision: float | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    dtype: str | None = None,
    int8: bool = False,
    **reading: Unpack[AnnotationOptions],
) -> Scores:
    """Run `model` once on the annotated texts of `data`, and score its triples.

    `model` is a loaded extractor, or a name that `load` gets with `device`, `dtype` and `int8`.
    `threshold`, `precision` and `batch_size` are the options of a call to it. For a model with no
    calibration, such as a schema, the threshold for `precision` is found on `data`. The other
    arguments are those of `score`.

    Returns what `score` does, with the `threshold` that was used and, in `tuned_on_this_data`, the
    threshold with the `best_f1` and any that was found `for_precision`.
    """
    from tqdm.auto import tqdm

    from tercet.runtime.loading import as_extractor  # Brings numpy, which `score` needs only last.

    gold = read_annotations(data, **reading)
    scorer = Scorer(choose_mode(mode, gold.documents)[0])
    extractor = as_extractor(model, device=device, int8=int8, dtype=dtype)
    _check_relations(gold.documents, extractor.config.relations)
    wanted = None
    if precision is not None and threshold is None and not extractor.config.calibration:
        if not 0 < precision <= 1:
            raise TercetError(f"{option('precision')} must be above 0 and at most 1: {precision}")
        # The triples come from the lower threshold, once it is known which of them to keep.
        wanted, precision, threshold = precision, None, 1.0
    options = extractor.options(threshold=threshold, precision=precision, batch_size=batch_size)
    threshold, lowest = options.threshold, min(options.threshold, LOWEST_THRESHOLD)

    ranking, waiting = Ranking(), []
    runs = extractor.sweep((each.text for each in gold.documents), options, [lowest, threshold])
    progress = tqdm(gold.documents, unit="text", leave=False, disable=None)
    for (candidates, prediction), reference in zip(runs, progress, strict=True):
        ranking.add(match_text(read_facts(candidates), read_facts(reference), scorer.mode))
        if wanted is None:
            scorer.add(prediction, reference)
        else:
            waiting.append((candidates, prediction, reference))

    tuned = {"best_f1": best_point(ranking.curve(gold.lost_triples, lowest)), "for_precision": None}
    if wanted is not None:
        point = point_for_precision(ranking.curve(gold.lost_triples, lowest), wanted)
        tuned["for_precision"], threshold = point, point["threshold"]
        for candidates, prediction, reference in waiting:
            scorer.add(_raised_to(threshold, candidates, prediction), reference)
    return scorer.scores(gold.lost_triples) | {"threshold": threshold, "tuned_on_this_data": tuned}


def _check_relations(gold: Iterable[Document], known: Collection[str]) -> None:
    counts = Counter(triple.relation for document in gold for triple in document.triples)
    unknown = counts.keys() - set(known)
    if counts and len(unknown) == len(counts):
        raise TercetError(
            f"the model has none of the data's relations ({listed(unknown)}), so nothing could be "
            f"right. It has {listed(known)}. Names must agree exactly, in letter case too"
        )
    if unknown:
        logger.warning(
            "Counted as missed: %s of relations that the model does not have (%s). "
            "To leave such a relation out, name it with %s.",
            counted(sum(counts[name] for name in unknown), "gold triple"),
            listed(unknown),
            option("no_relation"),
        )


def _raised_to(threshold: float, candidates: Document, bare: Document) -> Document:
    """Without the lower triples, and the entities that only they brought, which `bare` lacks."""
    kept = above(candidates, threshold)
    spans = {(each.start, each.end) for each in (*bare.entities, *kept.arguments)}
    return replace(kept, entities=tuple(e for e in kept.entities if (e.start, e.end) in spans))


def score(
    gold: Source,
    predictions: Source,
    *,
    mode: Mode | None = None,
    against: Source | None = None,
    **reading: Unpack[AnnotationOptions],
) -> Scores:
    """Score the records of `predictions` against the annotations of `gold`, for the same texts.

    Each is a path, a Hub id, a DataFrame, a `Dataset`, dicts or `Document`s. `mode` says what a
    subject or object must share with the gold's: by default "exact", or "entity" for gold that
    links mentions across sentences. `against` holds other predictions to compare with, by a paired
    test. The rest say how to read `gold`, as in `read_annotations`.

    Returns the dict that `--json` prints: `precision`, `recall`, `f1`, `f1_interval`, the counts
    and the breakdowns.
    """
    annotations = AnnotationStream(gold, **reading)
    chosen, references = choose_mode(mode, annotations)
    scorer = Scorer(chosen)
    if against is None:
        for pair in iter_pairs(references, predictions, annotations.lost):
            scorer.add(*pair)
    else:
        # The gold can be read only once, and each file may be in an order of its own.
        with on_disk(references) as stored:
            both = (iter_pairs(stored, each, annotations.lost) for each in (predictions, against))
            for (prediction, reference), (baseline, _) in zip(*both, strict=True):
                scorer.add(prediction, reference, baseline)
    return scorer.scores(annotations.lost_triples)
