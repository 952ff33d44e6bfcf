"""The encoder that a run takes where none is named, by the language, the data and the device."""

import re
from collections import Counter
from collections.abc import Sequence

from tercet.core.document import Document

# These hold DeBERTa-v3 after training on entailment, where it has learnt what a denial is.
BASE_ENCODER = "cross-encoder/nli-deberta-v3-base"
SMALL_ENCODER = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
# For a schema's student, which is there to be fast.
FAST_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FAST_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# A run that began with one of these goes on with it, whatever today's choice would be.
DEFAULT_ENCODERS = (BASE_ENCODER, SMALL_ENCODER, MULTILINGUAL_ENCODER, "FacebookAI/roberta-base")
# On a CPU, the most text for the base encoder. On 100 sentences it is 4 points ahead of the small
# one, and on 900, or 140 kB, level. XLM-R has no small rival that comes near it.
MOST_BYTES = 40_000

# About every sixth word of English prose, and none or few of another language's.
_ENGLISH_WORDS = (
    *("the", "and", "of", "to", "for", "on", "by", "with", "from", "which", "that", "this"),
    *("its", "his", "who", "has", "have", "are", "were", "been", "not", "said"),
)
_FEWEST_WORDS = 300


def default_encoder(documents: Sequence[Document], on_cpu: bool) -> tuple[str, str]:
    """Its name, and the reason in words that follow "the default for"."""
    if not is_english([document.text for document in documents]):
        return MULTILINGUAL_ENCODER, "text that is not all English"
    if not on_cpu:
        return BASE_ENCODER, "English on a GPU"
    if sum(len(d.text.encode(errors="replace")) for d in documents) <= MOST_BYTES:
        return BASE_ENCODER, "English on a CPU, where it learns most from so few texts"
    return SMALL_ENCODER, "English on a CPU, where a larger one is slow on so many texts"


def student_encoder(texts: Sequence[str]) -> str:
    return FAST_ENCODER if is_english(texts) else FAST_MULTILINGUAL_ENCODER


def is_english(texts: Sequence[str]) -> bool:
    """Not if over 1% of the letters are foreign, or under 2% of the words are its common ones."""
    text = " ".join(text[:2000] for text in texts[:2000]).casefold()
    words = Counter(re.findall(r"[^\W\d_]+", text))
    letters = "".join(words.elements())
    if len(letters) - len(letters.encode("ascii", "ignore")) > 0.01 * len(letters):
        return False
    common = sum(words[word] for word in _ENGLISH_WORDS)
    return words.total() < _FEWEST_WORDS or common >= 0.02 * words.total()
