"""The texts of annotated data, as training reads them, so that `score` can pair the two."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from tercet.core.document import Document
from tercet.data.annotations import Cause, Lost
from tercet.data.corpus.fields import ROWS_TO_TRY, Fields, is_text
from tercet.data.corpus.input_text import InputText
from tercet.data.draft import Draft, Item
from tercet.data.formats import ONE_PAIR_FORMATS, recognise
from tercet.errors import TercetError, option

# Other losses are of annotations, and cost no text.
_NO_TEXT = (Cause.MALFORMED, Cause.NOT_ANNOTATED, Cause.ONLY_PREDICTED)


def reader_for(row: Any) -> str | None:
    """The format of a first row, if only that format's reader can tell what its texts are."""
    format = recognise(row)
    if format in (None, "records", "csv"):
        return None
    has_text = is_text(Fields().layout.cells(row).get("text"))
    return None if has_text and format not in ONE_PAIR_FORMATS else format


def annotated_texts(items: Iterable[Item]) -> Iterator[InputText]:
    texts = _texts(items)
    opening = list(islice(texts, ROWS_TO_TRY))
    if opening and all(text.error for text in opening):
        raise TercetError(
            f"{opening[0].origin}: as annotated data it cannot be read ({opening[0].error}). "
            f"To read only the texts, choose their field with {option('text_field')}"
        )
    return chain(opening, texts)


def _texts(items: Iterable[Item]) -> Iterator[InputText]:
    position = 0
    for item in items:
        if isinstance(item, Draft | Document):
            position += 1
            id_ = position if item.id is None else item.id
            yield InputText(id_, item.text, item.origin).checked()
        elif isinstance(item, Lost) and item.cause in _NO_TEXT:
            position += 1
            yield InputText(position, "", item.origin, item.detail)
