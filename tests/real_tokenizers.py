"""Real tokenizers from the Hub, one of each kind. Their tests skip when it cannot be reached."""

from functools import cache

import pytest
from transformers import AutoTokenizer

WORDPIECE = "google-bert/bert-base-cased"
UNCASED = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
BPE = "FacebookAI/roberta-base"
SENTENCEPIECE = "FacebookAI/xlm-roberta-base"


@cache
def real_tokenizer(name):
    try:
        return AutoTokenizer.from_pretrained(name)
    except OSError:
        pytest.skip(f"the tokenizer of {name} cannot be downloaded")
