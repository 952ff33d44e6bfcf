"""Texts to overlapping windows of tokens: the one path for training and prediction."""

import copy
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from tokenizers import Regex, Tokenizer, pre_tokenizers

from tercet.core.document import Span
from tercet.core.layout import block_starts, plain_text
from tercet.core.sentences import sentence_starts
from tercet.core.shapes import character_kinds, token_shapes, trim_offsets
from tercet.core.simple_sentences import simple_sentence_starts
from tercet.core.spellings import Spellings

_SURROGATES = re.compile("[\ud800-\udfff]")
# A tokenizer takes over a hundred bytes for each character, so it gets a long text in pieces.
PIECE_CHARACTERS = 200_000
_GAP = re.compile(r"(?<=\S) (?=\S)|(?<=。)")
# Characters at which a name can end with no space after it.
_FINE_SPLIT = r"[ ▁]?[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{P}]"

Context = tuple[Sequence[int], Sequence[int]]
NO_CONTEXT: Context = ((), ())


@dataclass(frozen=True, slots=True)
class Window:
    """Part of one text, with the encoder's special tokens. Each array has one item a token."""

    text_index: int
    input_ids: np.ndarray
    token_shapes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    # The tokens that an entity may use. One at a cut is left out: the name may go on past it.
    # So is context, which has shape 0 like all that is not text, and so only the encoder reads it.
    usable: range
    # The ids of the neighbouring text that was offered as context, before it and after.
    context: Context = NO_CONTEXT

    @property
    def span(self) -> Span:
        """The characters from its first token to its last."""
        visible = self.token_shapes > 0
        return int(self.starts[visible][0]), int(self.ends[visible][-1])

    def digest(self) -> bytes:
        """The same for windows that a model cannot tell apart."""
        content = self.input_ids.tobytes() + self.token_shapes.tobytes()
        return hashlib.blake2s(content, digest_size=16).digest()


class Windower:
    """`tokenizer` is transformers' or a plain `Tokenizer`; the rest is as in `TripleConfig`."""

    def __init__(
        self,
        tokenizer: Any,
        window_size: int,
        fine_tokens: bool = False,
        split_sentences: bool = False,
        split_blocks: bool = False,
        read_layout: bool = False,
        abbreviations: Iterable[str] = (),
        context_tokens: int = 0,
    ) -> None:
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        if not isinstance(backend, Tokenizer):
            raise ValueError("Tercet needs a fast tokenizer, which gives character offsets")
        self.window_size, self.fine_tokens, self.read_layout = window_size, fine_tokens, read_layout
        self.split_sentences, self.split_blocks = split_sentences, split_blocks
        self._abbreviations, self.context_tokens = Spellings(abbreviations), context_tokens
        self._backend = copy.deepcopy(backend)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True  # A literal "[SEP]" is text like any other.
        probe = self._backend.encode("a")
        inside = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._prefix = probe.ids[: inside[0]]
        self._suffix = probe.ids[inside[-1] + 1 :]
        if fine_tokens:
            self._split_finely()

    @classmethod
    def for_model(cls, tokenizer: Any, config: Any) -> Self:
        return cls(
            tokenizer,
            config.window_size,
            config.fine_tokens,
            config.split_sentences,
            config.split_blocks,
            config.read_layout,
            config.abbreviations,
            config.context_tokens,
        )

    def _split_finely(self) -> None:
        own = self._backend.pre_tokenizer
        split = pre_tokenizers.Split(Regex(_FINE_SPLIT), behavior="isolated")
        # Bytes must be split while they are still characters; "▁" must be placed before the split.
        steps = [split, own] if "ByteLevel" in repr(own) else [own, split]
        self._backend.pre_tokenizer = pre_tokenizers.Sequence([s for s in steps if s is not None])

    def tokenize(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each whole text, the rows: ids, shapes, character starts, character ends."""
        if not self.read_layout:
            return self.tokenize_as_is(texts)
        plain = [plain_text(text) for text in texts]
        tables = self.tokenize_as_is([text for text, _ in plain])
        for text, (words, origins), table in zip(texts, plain, tables, strict=True):
            if 0 < len(words) < len(text):
                starts = origins[np.minimum(table[2], len(words) - 1)]
                table[3] = np.where(table[3] > table[2], origins[table[3] - 1] + 1, starts)
                table[2] = starts
        return tables

    def tokenize_as_is(self, texts: Sequence[str]) -> list[np.ndarray]:
        """As `tokenize`, whatever `read_layout` says."""
        short = iter(self._encode([text for text in texts if len(text) <= PIECE_CHARACTERS]))
        return [next(short) if len(t) <= PIECE_CHARACTERS else self._in_pieces(t) for t in texts]

    def _in_pieces(self, text: str) -> np.ndarray:
        tables, start = [], 0
        while start < len(text):
            end = start + PIECE_CHARACTERS
            if end < len(text):  # Before a space, where a cut changes no token.
                found = _GAP.search(text, end - PIECE_CHARACTERS // 10, end)
                end = found.start() if found else end
            (table,) = self._encode([text[start:end]])
            table[2:] += start
            tables.append(table)
            start = end
        return np.concatenate(tables, axis=1)

    def _encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        texts = [_SURROGATES.sub("\ufffd", text) for text in texts]
        encodings = self._backend.encode_batch(texts, add_special_tokens=False)
        counts = [len(encoding) for encoding in encodings]
        ids = np.fromiter(chain.from_iterable(e.ids for e in encodings), dtype=np.int64)
        pairs = chain.from_iterable(e.offsets for e in encodings)
        offsets = np.fromiter(chain.from_iterable(pairs), dtype=np.int64).reshape(-1, 2)

        # One long string lets numpy treat every text in a single pass.
        kinds = character_kinds(" " + " ".join(texts) + " ")
        shift = np.repeat(np.cumsum([1] + [len(text) + 1 for text in texts])[:-1], counts)
        starts, ends = trim_offsets(kinds, offsets[:, 0] + shift, offsets[:, 1] + shift)
        shapes = token_shapes(kinds, starts, ends, loose_marks=self.read_layout)
        table = np.stack([ids, shapes, starts - shift, ends - shift])
        edges = np.cumsum([0, *counts]).tolist()
        return [table[:, edges[i] : edges[i + 1]] for i in range(len(texts))]

    def __call__(self, texts: Sequence[str]) -> list[Window]:
        """Windows in text order. A text with nothing visible has none."""
        return [
            window
            for index, tokens in enumerate(self.tokenize(texts))
            for window in self.cut(texts[index], tokens, index)
        ]

    def cut(self, text: str, tokens: np.ndarray, text_index: int = 0) -> list[Window]:
        """The windows of one text, given its rows from `tokenize`."""
        edges = [0, tokens.shape[1]]
        if starts := self.breaks(text):
            edges[1:1] = np.searchsorted(tokens[3], starts, side="right").tolist()
        return [
            window
            for first, stop in pairwise(edges)
            for window in self.slide(
                tokens[:, first:stop], text_index, self._context(tokens[0], first, stop)
            )
        ]

    def _context(self, ids: np.ndarray, first: int, stop: int) -> Context:
        if not (count := self.context_tokens):
            return NO_CONTEXT
        return ids[max(first - count, 0) : first].tolist(), ids[stop : stop + count].tolist()

    def breaks(self, text: str) -> list[int]:
        """The characters at which a new window must start."""
        if not self.split_sentences:
            return block_starts(text) if self.split_blocks else []
        if self.read_layout:
            return sentence_starts(text, self._abbreviations)
        return simple_sentence_starts(text)

    def slide(
        self, tokens: np.ndarray, text_index: int = 0, context: Context = NO_CONTEXT
    ) -> list[Window]:
        """Neighbours share half their tokens, so anything shorter than that is whole in one.

        The `context` gets only the room that the tokens leave.
        """
        count = tokens.shape[1]
        room = self.window_size - len(self._prefix) - len(self._suffix)
        each = max(room - count, 0) // 2
        prefix = [*self._prefix, *context[0][max(len(context[0]) - each, 0) :]]
        suffix = [*context[1][:each], *self._suffix]
        lead = len(prefix)
        windows = []
        for first in [*range(0, count - room, room // 2), max(count - room, 0)]:
            part = tokens[:, first : first + room]
            if not part[1].any():
                continue
            stop = lead + part.shape[1]
            table = np.zeros((4, stop + len(suffix)), dtype=np.int64)
            table[:, lead:stop] = part
            table[0, :lead] = prefix
            table[0, stop:] = suffix
            usable = range(lead + (first > 0), stop - (first + room < count))
            ids, shapes, starts, ends = table
            windows.append(Window(text_index, ids, shapes, starts, ends, usable, context))
        return windows
