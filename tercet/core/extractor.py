"""The one way from strings to triples: windows, batches, a backend, merging."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, SupportsIndex

import numpy as np

from tercet.core.batching import is_out_of_memory, length_batches, text_chunks
from tercet.core.calibration import threshold_for
from tercet.core.document import Document, Triple
from tercet.core.merging import Merger
from tercet.core.names import NameCleaner
from tercet.core.repeats import Found, Repeats
from tercet.core.tables import Decoded, pad
from tercet.core.windowing import Window, Windower
from tercet.errors import TercetError, option


class Backend(Protocol):
    """Runs a model: padded integer arrays in, scored tables out, as `tables.py` lays them out."""

    @property
    def device(self) -> object:
        """Where the model really runs."""

    @property
    def batch_tokens(self) -> int:
        """The most tokens in a batch, padding included."""

    def __call__(self, batch: dict[str, np.ndarray], threshold: float) -> Decoded: ...


@dataclass(frozen=True)
class Options:
    """The options of one call, checked against the model."""

    threshold: float
    relations: Collection[str] | None
    seen_types_only: bool
    return_entities: bool
    batch_size: int | None


class Extractor:
    """Finds (subject, relation, object) triples, with character offsets, in texts of any length.

    A string gives a list of triples. A list, a column, or a table with a column `text` gives one
    list for each text, and an iterator gives an iterator of them. Options of a call:

    - `threshold`: the least score to keep; the default was tuned in training.
    - `precision`: in its place, the threshold that gave this precision in validation.
    - `relations`: keep only these relations.
    - `seen_types_only`: keep only the pairs of entity types that training saw with each relation.
    - `return_entities`: give whole records, with `text`, `entities` and `triples`.
    - `batch_size`: windows in a batch; the default fills a budget of tokens.

    `config` is any object with the attributes of a `TripleConfig`.
    """

    # Loads it again. `tercet.load` sets this, and the extractor then pickles as it.
    source: Callable[[], "Extractor"] | None = None
    # How much text a job reads between two saves. This much suits the slowest models.
    chunk_characters = 4000

    def __init__(self, backend: Backend, tokenizer: Any, config: Any, pad_token_id: int | None):
        self.backend, self.config = backend, config
        self.windower = Windower.for_model(tokenizer, config)
        self._cleaner = NameCleaner.for_model(config)
        self._pad_token_id = pad_token_id
        self.chunk_characters = min(256 * backend.batch_tokens, 1_000_000)
        self._too_many_tokens = float("inf")
        # A torch model's weights may change between two calls, so by default nothing is kept.
        self.repeats = Repeats()
        # Sums that only grow, for `remarks`. Those of several processes can be added up.
        self.counts: Counter[str] = Counter()

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return super().__reduce_ex__(protocol) if self.source is None else (self.source, ())

    def __call__(self, inputs: Any, **options: Any) -> Any:
        chosen = self.options(**options)
        texts = _texts(inputs)
        results = (
            document.to_record()
            if chosen.return_entities
            else [triple.to_record() for triple in document.triples]
            for document in self.documents(texts, chosen)
        )
        if isinstance(inputs, str):
            return next(results)
        return list(results) if isinstance(inputs, Sized) else results

    def options(
        self,
        threshold: float | None = None,
        precision: float | None = None,
        relations: Iterable[str] | None = None,
        seen_types_only: bool | None = None,
        return_entities: bool | None = None,
        batch_size: int | None = None,
    ) -> Options:
        """Raises `TercetError` for what this model cannot do."""
        config = self.config
        if precision is not None:
            if threshold is not None:
                raise TercetError(f"give {option('threshold')} or {option('precision')}, not both")
            threshold = threshold_for(config.calibration, precision)
        if threshold is not None and not 0 <= threshold <= 1:
            raise TercetError(f"the threshold must be from 0 to 1, not {threshold}")
        if relations is not None:
            relations = frozenset([relations] if isinstance(relations, str) else relations)
            if unknown := sorted(relations - set(config.relations)):
                raise TercetError(f"unknown relations {unknown}; the model has {config.relations}")
        if seen_types_only and not config.type_pairs:
            raise TercetError("this model was trained without entity types, so it saw no pairs")
        if batch_size is not None and batch_size < 1:
            raise TercetError(f"the batch size must be at least 1, not {batch_size}")
        threshold = config.threshold if threshold is None else threshold
        return Options(
            threshold, relations, bool(seen_types_only), bool(return_entities), batch_size
        )

    def documents(self, texts: Iterable[str], options: Options) -> Iterator[Document]:
        """One document for each text, in order."""
        return (document for [document] in self.sweep(texts, options, [options.threshold]))

    def sweep(
        self, texts: Iterable[str], options: Options, thresholds: Sequence[float]
    ) -> Iterator[tuple[Document, ...]]:
        """For each text, its document at each of `thresholds`, from one run of the model.

        Filtering one document would differ: its entities and clusters depend on its triples.
        """
        config, lowest = self.config, min(thresholds)
        read = partial(self._read, threshold=lowest, batch_size=options.batch_size)
        for chunk in text_chunks(texts):
            mergers = [
                Merger(
                    chunk, config.relations, config.entity_types, self._cleaner, config.link_margin
                )
                for _ in thresholds
            ]
            for batch, found in self.repeats.read(self.windower(chunk), lowest, read):
                for merger, least in zip(mergers, thresholds, strict=True):
                    merger.add(batch, found if least == lowest else _at_least(found, least))
            for documents in zip(*(merger.documents() for merger in mergers), strict=True):
                yield tuple(self._filtered(document, options) for document in documents)

    def remarks(self, counts: Counter[str] | None = None) -> list[str]:
        """What a user should know of the texts behind `counts`; by default, of all read so far."""
        return []

    def batches(
        self, windows: Sequence[Window], batch_size: int | None = None
    ) -> Iterator[list[Window]]:
        lengths = [len(window.input_ids) for window in windows]
        for positions in length_batches(lengths, self.backend.batch_tokens, batch_size):
            yield [windows[at] for at in positions]

    def _read(
        self, windows: list[Window], threshold: float, batch_size: int | None
    ) -> Iterator[Found]:
        for batch in self.batches(windows, batch_size):
            yield from self._run(batch, threshold)

    def _run(self, batch: list[Window], threshold: float) -> list[Found]:
        """One batch with its result, or its parts if it is more than the memory holds."""
        tokens = len(batch) * len(batch[0].input_ids)
        if tokens < self._too_many_tokens or len(batch) == 1:
            try:
                return [(batch, self.backend(self.batch(batch), threshold))]
            except Exception as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
            self._too_many_tokens = 0.75 * tokens
        # Only here, past `except`, has the error let go of the tensors that filled the memory.
        half = len(batch) // 2
        return self._run(batch[:half], threshold) + self._run(batch[half:], threshold)

    def batch(self, windows: Iterable[Window]) -> dict[str, np.ndarray]:
        examples = [{"input_ids": w.input_ids, "token_shapes": w.token_shapes} for w in windows]
        return pad(examples, self._pad_token_id)

    def _filtered(self, document: Document, options: Options) -> Document:
        kept = tuple(triple for triple in document.triples if self._is_wanted(triple, options))
        return replace(document, triples=kept)

    def _is_wanted(self, triple: Triple, options: Options) -> bool:
        if options.relations is not None and triple.relation not in options.relations:
            return False
        seen = self.config.type_pairs.get(triple.relation, [])
        return not options.seen_types_only or [triple.subject.type, triple.object.type] in seen


def _at_least(decoded: Decoded, threshold: float) -> Decoded:
    kept = decoded.scores >= threshold
    return decoded._replace(triples=decoded.triples[kept], scores=decoded.scores[kept])


def _texts(inputs: Any) -> Iterable[str]:
    if isinstance(inputs, str):
        return [inputs]
    # A table of pandas, Polars, Arrow or `datasets`, which would iterate over something else.
    if (columns := getattr(inputs, "column_names", getattr(inputs, "columns", None))) is not None:
        names = [name for name in columns if str(name).strip().lower() == "text"]
        if len(names) != 1:
            raise TercetError(f"give the column with the texts, one of {list(columns)!r:.300}")
        column = inputs[names[0]]
        return column.to_pylist() if hasattr(column, "to_pylist") else column
    if not isinstance(inputs, Mapping | bytes):
        if isinstance(inputs, Iterable):
            return inputs
        # A torch dataset, such as transformers' KeyDataset, has only a length and items.
        if hasattr(inputs, "__getitem__") and hasattr(inputs, "__len__"):
            return map(inputs.__getitem__, range(len(inputs)))
    raise TercetError(f"expected a string or strings, not {type(inputs).__name__}")
