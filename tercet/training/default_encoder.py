"""The encoder that a run takes where none is named."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from tercet.core.document import Document

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
DEFAULT_FOR = {
    ENGLISH_ENCODER: "text in the English alphabet",
    MULTILINGUAL_ENCODER: "text with other letters than English has",
}


def default_encoder(documents: Sequence[Document]) -> str:
    """RoBERTa, unless over one letter in a hundred is one that English does not have."""
    counts = Counter(c for document in documents[:2000] for c in document.text[:2000])
    letters = {c: n for c, n in counts.items() if unicodedata.category(c).startswith("L")}
    foreign = sum(n for c, n in letters.items() if not c.isascii())
    return MULTILINGUAL_ENCODER if foreign > 0.01 * sum(letters.values()) else ENGLISH_ENCODER
