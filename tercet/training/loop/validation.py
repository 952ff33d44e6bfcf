"""Scores during training: the pipeline that users run, against the original gold."""

import logging
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from accelerate import Accelerator
from accelerate.utils import gather_object

from tercet.core.calibration import FEWEST_TRIPLES, LEAST_EMPTY_SHARE
from tercet.core.document import Document
from tercet.core.extractor import Options
from tercet.data.annotations import counted, listed
from tercet.data.corpus.pieces import sentence_spans
from tercet.metric import best_threshold, score
from tercet.metric.threshold import LOWEST_THRESHOLD, above, precision_recall_curve
from tercet.metric.triple_f1.matching import match_triples
from tercet.runtime.pretrained import make_pipeline
from tercet.training.holdout import FEWEST_TO_TUNE_ON
from tercet.training.recipe import Recipe

logger = logging.getLogger(__name__)

LINK_MARGINS = (0.0, 1.0, 2.0, 3.0)

_MEASURES = {
    "validation": "validation F1",
    "training": "F1 on training texts",
    "unverified": "F1 on texts that it may have learnt",
    "teacher": "agreement with the teacher",
}


@dataclass(frozen=True)
class Gold:
    documents: Sequence[Document]
    # Those that the training data annotates. The model may have kept others.
    relations: Collection[str]
    # The triples that the reader could not keep.
    left_out: int = 0
    # As `RunSummary.scored_on`.
    source: str = "validation"

    @property
    def can_tune(self) -> bool:
        """Whether it is fit to choose the epoch and the threshold."""
        triples = sum(len(document.triples) for document in self.documents)
        return self.source in ("validation", "teacher") and triples >= FEWEST_TO_TUNE_ON

    @property
    def empty_share(self) -> float:
        """The share of its sentences that have no part in any triple."""
        empty = [
            bisect_left(starts, start) == bisect_left(starts, end)
            for document in self.documents
            for starts in [sorted(entity.start for entity in document.arguments)]
            for start, end in sentence_spans(document.text)
        ]
        return sum(empty) / max(len(empty), 1)

    def describe(self, threshold: float, scores: dict[str, Any]) -> str:
        words = f"{_MEASURES[self.source]} {100 * scores['f1']:.1f} at threshold {threshold:.2f}"
        if self.left_out:
            words += f", with {counted(self.left_out, 'triple')} that the reader left out as missed"
        return words


class Validator:
    def __init__(
        self, model: Any, tokenizer: Any, gold: Gold, recipe: Recipe, accelerator: Accelerator
    ) -> None:
        self.gold, self._mode, self._accelerator = gold, recipe.mode or "exact", accelerator
        self._extractor = make_pipeline(model, tokenizer, device=accelerator.device).extractor
        relations = [triple.relation for d in gold.documents for triple in d.triples]
        if unknown := [name for name in relations if name not in model.config.relations]:
            logger.warning(
                "%d validation triples count as misses: training has no relation %s",
                *(len(unknown), listed(set(unknown))),
            )
        scored = {*relations, *gold.relations}.intersection(model.config.relations)
        self._options = self._extractor.options(
            threshold=LOWEST_THRESHOLD, relations=scored, batch_size=recipe.batch_size
        )

    def __call__(self, threshold: float | None = None) -> tuple[float, dict[str, Any]]:
        """The threshold, by default the best one, and the scores at it."""
        found, gold, left_out = self._predict(), self.gold.documents, self.gold.left_out
        threshold = threshold or max(
            best_threshold(found, gold, self._mode, left_out=left_out)[0], LOWEST_THRESHOLD
        )
        kept = [above(document, threshold) for document in found]
        return threshold, score(kept, gold, self._mode, left_out=left_out)

    def tune_links(self) -> None:
        """Give the model the least `link_margin` that is best for whole clusters. A model is surer
        of its links than new texts bear out, and a false one merges two things' facts."""
        config, f1 = self._extractor.config, {}
        # Clusters depend on the triples that are kept, so these are found as a user's would be.
        options = replace(self._options, threshold=config.threshold)
        for margin in LINK_MARGINS:
            config.link_margin = margin
            scores = score(self._predict(options), self.gold.documents, "entity")
            f1[margin] = scores["whole_clusters"]["f1"]
        config.link_margin = max(f1, key=f1.__getitem__)

    def break_even(self) -> float:
        """The threshold at which the model finds as many triples as the gold has."""
        matches = match_triples(self._predict(), self.gold.documents, self._mode)
        curve = precision_recall_curve(matches)
        even = (point["threshold"] for point in curve if point["predicted"] >= point["gold"])
        return max(float(next(even, 0.0)), LOWEST_THRESHOLD)

    def calibration(self) -> list[list[float]]:
        """Rows of [threshold, precision, recall]: for each precision, its lowest threshold.

        There are none where the precision would not hold on real documents.
        """
        is_real = self._extractor.config.coreference or self.gold.empty_share >= LEAST_EMPTY_SHARE
        if self.gold.source != "validation" or not is_real:
            return []
        matches = match_triples(self._predict(), self.gold.documents, self._mode)
        rows: list[list[float]] = []
        for point in reversed(precision_recall_curve(matches, self.gold.left_out)):
            better = not rows or round(point["precision"], 2) > round(rows[-1][1], 2)
            if better and point["correct"] and point["predicted"] >= FEWEST_TRIPLES:
                threshold = max(point["threshold"], LOWEST_THRESHOLD)
                rows.append([threshold, point["precision"], point["recall"]])
        return rows

    def _predict(self, options: Options | None = None) -> list[Document]:
        gold = self.gold.documents
        own = range(self._accelerator.process_index, len(gold), self._accelerator.num_processes)
        found = self._extractor.documents([gold[i].text for i in own], options or self._options)
        everyone = dict(gather_object(list(zip(own, found, strict=True))))
        return [everyone[index] for index in range(len(gold))]
