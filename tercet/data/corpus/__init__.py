"""The texts of a corpus, without labels."""

from tercet.data.corpus.fields import Fields
from tercet.data.corpus.input_text import MAX_CHARACTERS, InputText
from tercet.data.corpus.reading import Corpus, CorpusOptions, open_corpus

__all__ = ["MAX_CHARACTERS", "Corpus", "CorpusOptions", "Fields", "InputText", "open_corpus"]
