"""The `triple-extraction` pipeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

import torch
from transformers import Pipeline

from .document import Document, Triple
from .merging import Merger
from .products import fastest_products
from .quantization import with_int8_encoder
from .tables import Decoded, TripleCollator
from .windowing import Window, Windower

# Tokens in a batch, padding included. On a CPU, small batches stay in the cache.
CPU_BATCH_TOKENS = 768
DEVICE_BATCH_TOKENS = 32768
# Texts are tokenised and sorted by length about this many characters at a time.
CHUNK_CHARACTERS = 500_000
CHUNK_TEXTS = 4096
# Shows int8 the range of the encoder's channels.
_INT8_SAMPLE = (
    "On 14 March 2031, Maria Velden, who had led the U.K. branch of Orbis Ltd (a maker of X-ray "
    "tubes) for nine years, told reporters in Aldport that it would buy 35% of its rival; the "
    "shares fell, and nobody at the bank could say why"
)


def length_batches(
    lengths: Sequence[int], device: torch.device, batch_size: int | None = None
) -> Iterator[list[int]]:
    """Positions grouped by length, longest first: `batch_size` each, or a budget of tokens."""
    budget = CPU_BATCH_TOKENS if device.type == "cpu" else DEVICE_BATCH_TOKENS
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    done = 0
    while done < len(order):
        size = batch_size or max(1, budget // lengths[order[done]])
        yield order[done : done + size]
        done += size


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"input {position} is of type {type(text).__name__}, not a string")
        chunk.append(text)
        characters += len(text)
        if characters >= CHUNK_CHARACTERS or len(chunk) == CHUNK_TEXTS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


class TripleExtractionPipeline(Pipeline):
    """Finds (subject, relation, object) triples, with character offsets, in texts of any length.

    A string gives a list of triples. A list, tuple or dataset column gives one list for each
    text, and an iterator gives an iterator of them. Options, here or in a call:

    - `threshold`: the least score to keep; the default was tuned in training.
    - `relations`: keep only these relations.
    - `seen_types_only`: keep only the pairs of entity types that training saw with each relation.
    - `return_entities`: give whole records, with `text`, `entities` and `triples`.
    - `batch_size`: windows in a batch; the default fills a budget of tokens.

    `int8=True`, when the pipeline is made, runs the encoder in 8-bit integers on the CPU.
    """

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, model: Any, tokenizer: Any = None, int8: bool = False, **kwargs: Any):
        if not hasattr(model.config, "relations"):
            raise ValueError(f"{type(model).__name__} is not a triple extraction model")
        if int8 and kwargs.get("device") is None:
            kwargs["device"] = "cpu"
        super().__init__(model, tokenizer, **kwargs)
        if int8 and self.device.type != "cpu":
            raise ValueError(f"int8 runs on the CPU only, not on {self.device}")
        self._windower = Windower.for_model(tokenizer, model.config)
        self._collate = TripleCollator(tokenizer.pad_token_id)
        self._int8_model = None
        if int8:
            sample = self._batch(self._windower([_INT8_SAMPLE]))
            self._int8_model = with_int8_encoder(model, sample)

    def _sanitize_parameters(  # type: ignore[override]
        self,
        threshold: float | None = None,
        relations: Iterable[str] | None = None,
        seen_types_only: bool | None = None,
        return_entities: bool | None = None,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        config = self.model.config
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"the threshold must be from 0 to 1, not {threshold}")
        if relations is not None:
            relations = {relations} if isinstance(relations, str) else set(relations)
            if unknown := sorted(relations - set(config.relations)):
                raise ValueError(f"unknown relations {unknown}; the model has {config.relations}")
        if seen_types_only and not config.type_pairs:
            raise ValueError("this model was trained without entity types, so it saw no type pairs")
        output = {
            "relations": relations,
            "seen_types_only": seen_types_only,
            "return_entities": return_entities,
        }
        forward = {} if threshold is None else {"threshold": threshold}
        return {}, forward, {name: value for name, value in output.items() if value is not None}

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"the batch size must be at least 1, not {batch_size}")
        if isinstance(inputs, Mapping | bytes) or not isinstance(inputs, Iterable):
            raise TypeError(f"expected a string or strings, not {type(inputs).__name__}")
        options.pop("num_workers", None)  # The tokenizer has threads of its own.
        _, forward, output = self._sanitize_parameters(**options)
        forward, output = self._forward_params | forward, self._postprocess_params | output
        results = (
            self.postprocess(document, **output)
            for chunk in _chunks([inputs] if isinstance(inputs, str) else inputs)
            for document in self._extract(chunk, batch_size, forward)
        )
        if isinstance(inputs, str):
            return next(results)
        return list(results) if isinstance(inputs, Sized) else results

    def _extract(
        self, texts: list[str], batch_size: int | None, forward: dict[str, Any]
    ) -> list[Document]:
        windows = self.preprocess(texts)
        merger = Merger(texts, self.model.config.relations, self.model.config.entity_types)
        lengths = [len(window.input_ids) for window in windows]
        model = self._int8_model or self.model
        was_training = model.training
        if was_training:
            model.eval()
        try:
            for positions in length_batches(lengths, self.device, batch_size):
                batch = [windows[position] for position in positions]
                with self.device_placement(), torch.no_grad():
                    merger.add(batch, self._forward(batch, **forward))
        finally:
            if was_training:
                model.train()
        return merger.documents()

    def preprocess(self, texts: list[str]) -> list[Window]:  # type: ignore[override]
        return self._windower(texts)

    def _batch(self, windows: list[Window]) -> dict[str, torch.Tensor]:
        examples = [{"input_ids": w.input_ids, "token_shapes": w.token_shapes} for w in windows]
        return {name: tensor.to(self.device) for name, tensor in self._collate(examples).items()}

    def _forward(self, windows: list[Window], threshold: float | None = None) -> Decoded:  # type: ignore[override]
        model: Any = self._int8_model or self.model
        batch = self._batch(windows)
        with fastest_products(self.device):
            output = model(**batch)
        return model.decode(output, model.config.threshold if threshold is None else threshold)

    def postprocess(  # type: ignore[override]
        self,
        document: Document,
        relations: set[str] | None = None,
        seen_types_only: bool = False,
        return_entities: bool = False,
    ) -> Any:
        triples = tuple(
            triple
            for triple in document.triples
            if (relations is None or triple.relation in relations)
            and (not seen_types_only or self._has_seen_types(triple))
        )
        if return_entities:
            return replace(document, triples=triples).to_record()
        return [triple.to_record() for triple in triples]

    def _has_seen_types(self, triple: Triple) -> bool:
        seen = self.model.config.type_pairs.get(triple.relation, [])
        return [triple.subject.type, triple.object.type] in seen
