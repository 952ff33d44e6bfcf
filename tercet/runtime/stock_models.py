"""The three stock models that run a schema, on torch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModelForQuestionAnswering,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
)

from tercet.errors import TercetError
from tercet.modeling.onednn import fastest_products
from tercet.modeling.relative_attention import use_relative_attention
from tercet.runtime.pretrained import (
    check_dtype,
    has_bfloat16,
    limit_threads,
    load_config,
    load_tokenizer,
    opening,
)
from tercet.schema.networks import Pointers, Tags
from tercet.schema.schema import Models

CPU_BATCH_TOKENS, DEVICE_BATCH_TOKENS = 1536, 16384
# A text is padded to a multiple of this, whatever its batch, so its neighbours change nothing.
PADDING = 8
WINDOW = 512
# The rest of the window is left for a hypothesis or a question.
TEXT_TOKENS = 300


class _Network:
    def __init__(
        self, auto: Any, name: str, role: str, device: torch.device, dtype: Any, **hub: Any
    ) -> None:
        self._device = device
        self.config = load_config(name, **hub)
        self.tokenizer = load_tokenizer(name, self.config, **hub)
        with opening(name):
            model, report = auto.from_pretrained(
                name, dtype=dtype, trust_remote_code=False, output_loading_info=True, **hub
            )
        if report["missing_keys"]:  # They would be random.
            raise TercetError(f"{name} was not trained for {role}: choose another in the schema")
        use_relative_attention(model.base_model)
        self._model = model.to(device).eval()

    @torch.no_grad()
    def __call__(self, *texts: Sequence[str]) -> Iterator[tuple[int, Any, list[np.ndarray]]]:
        """Each input's position, encoding and outputs, in no order."""
        if not texts[0]:
            return
        encoded = self.tokenizer(*map(list, texts), truncation=True, max_length=WINDOW)
        by_length = defaultdict(list)
        for row, ids in enumerate(encoded["input_ids"]):
            by_length[-(-len(ids) // PADDING) * PADDING].append(row)
        budget = CPU_BATCH_TOKENS if self._device.type == "cpu" else DEVICE_BATCH_TOKENS
        for length, rows in by_length.items():
            for first in range(0, len(rows), budget // length):
                batch = rows[first : first + budget // length]
                inputs = self.tokenizer.pad(
                    {key: [values[row] for row in batch] for key, values in encoded.items()},
                    padding="max_length",
                    max_length=length,
                    padding_side="right",
                    return_tensors="pt",
                )
                with fastest_products(self._device):
                    outputs = self._model(**inputs.to(self._device)).to_tuple()
                tables = [output.float().cpu().numpy() for output in outputs[:2]]
                if any(np.isnan(table).any() for table in tables):
                    raise TercetError(f"{self.config.name_or_path} gave NaN: try float32")
                for at, row in enumerate(batch):
                    yield row, encoded.encodings[row], [table[at] for table in tables]


class StockModels:
    """The `Networks` of a schema. A model's name may be a folder beside the schema file."""

    def __init__(
        self, names: Models, folder: Path, device: str | None, dtype: str | None, token: str | None
    ) -> None:
        limit_threads()
        try:
            found = torch.accelerator.is_available() and torch.accelerator.current_accelerator()
            self.device = torch.empty(0, device=device or found or "cpu").device
        except (RuntimeError, AssertionError) as error:  # torch asserts on absent devices.
            raise TercetError(f"cannot run on {device}: {error}") from error
        check_dtype(dtype)
        dtype = dtype or ("bfloat16" if has_bfloat16(self.device) else "float32")
        # What a server takes in one turn: a schema reads each sentence many times.
        self.batch_tokens = 64 if self.device.type == "cpu" else 1024
        self._names, self._folder = names, folder
        self._options = {"dtype": dtype, "token": token}
        self._ner = self._load(AutoModelForTokenClassification, names.ner, "NER")
        self._judge = self._load(AutoModelForSequenceClassification, names.entailment, "entailment")
        self.tag_names = _labels(self._ner)
        verdicts = [label.casefold() for label in _labels(self._judge)]
        if "O" not in self.tag_names:
            raise TercetError(f"{names.ner} is no NER model: it has no tag O")
        if "entailment" not in verdicts:
            raise TercetError(f"{names.entailment} has no label 'entailment', but {verdicts}")
        self._entailed = verdicts.index("entailment")

    def _load(self, auto: Any, name: str, role: str) -> _Network:
        beside = self._folder / Path(name).expanduser()
        return _Network(
            auto, str(beside) if beside.is_dir() else name, role, self.device, **self._options
        )

    @cached_property
    def _qa(self) -> _Network:
        return self._load(AutoModelForQuestionAnswering, self._names.qa, "question answering")

    def fits(self, text: str) -> bool:
        # No token is shorter than a byte.
        return len(text.encode(errors="replace")) <= TEXT_TOKENS or all(
            len(network.tokenizer.tokenize(text, verbose=False)) <= TEXT_TOKENS
            for network in (self._ner, self._judge)
        )

    def tag(self, texts: Sequence[str]) -> list[Tags]:
        found = {}
        for row, encoding, [logits] in self._ner(texts):
            tokens, spans = _text_tokens(encoding, 0)
            found[row] = Tags(spans, torch.from_numpy(logits[tokens]).softmax(-1).numpy())
        return [found[row] for row in range(len(texts))]

    def answer(self, questions: Sequence[str], texts: Sequence[str]) -> list[Pointers]:
        found = {}
        for row, encoding, [starts, ends] in self._qa(questions, texts):
            tokens, spans = _text_tokens(encoding, 1)
            found[row] = Pointers(spans, starts[tokens], ends[tokens])
        return [found[row] for row in range(len(texts))]

    def entail(self, premises: Sequence[str], hypotheses: Sequence[str]) -> np.ndarray:
        pairs = list(zip(premises, hypotheses, strict=True))
        distinct, odds = list(dict.fromkeys(pairs)), {}
        for row, _, [logits] in self._judge([p for p, _ in distinct], [h for _, h in distinct]):
            others = np.logaddexp.reduce(np.delete(logits, self._entailed))
            odds[distinct[row]] = logits[self._entailed] - others
        return np.array([odds[pair] for pair in pairs], dtype=float)


def _labels(network: _Network) -> list[str]:
    return [label for _, label in sorted(network.config.id2label.items())]


def _text_tokens(encoding: Any, sequence: int) -> tuple[list[int], np.ndarray]:
    tokens = [at for at, owner in enumerate(encoding.sequence_ids) if owner == sequence]
    return tokens, np.array(encoding.offsets, dtype=int).reshape(-1, 2)[tokens]
