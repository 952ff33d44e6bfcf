"""A spreadsheet in which a person gives a verdict on each triple."""

import codecs
import csv
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO

from tercet.core.document import Document, Entity, Triple
from tercet.data.cells import guarded
from tercet.data.corpus.pieces import sentence_spans
from tercet.data.corpus.sampling import MOST_CHARACTERS
from tercet.errors import TercetError

# Each column, with its width in a workbook.
_COLUMNS = {"sentence": 70, "subject": 24, "relation": 20, "object": 24, "verdict": 9}
_COLUMNS |= {"subject_type": 13, "object_type": 13, "help": 50, "record": 8}
_HELP = (
    "Write yes or no under verdict, and correct any name or relation. For a missed triple, insert "
    "a row under its sentence with a subject, a relation, an object and yes."
)
_HELP_IF_EMPTY = (
    "Nothing found. Write yes if nothing is stated, or fill in the triple and write yes."
)
# Excel cuts a longer cell short.
_LONGEST_CELL = 32_767


def write(documents: Iterable[Document], stream: IO[bytes], *, predictions: bool = True) -> None:
    """CSV. The verdicts are empty, whether or not the documents are `predictions`."""
    # Excel takes a file for UTF-8 only if it begins with a byte-order mark.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), quoting=csv.QUOTE_ALL)
    writer.writerows(map(guarded, row) for row in _rows(documents))


def write_workbook(
    documents: Iterable[Document], stream: IO[bytes], *, predictions: bool = True
) -> None:
    """The same as an Excel file, which opens alike in every locale."""
    from openpyxl import Workbook  # Slow to import.
    from openpyxl.styles import Alignment

    sheet = (book := Workbook()).worksheets[0]
    sheet.freeze_panes = "A2"
    for letter, width in zip("ABCDEFGHI", _COLUMNS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    for number, row in enumerate(_rows(documents), 1):
        for column, (name, text) in enumerate(zip(_COLUMNS, row, strict=True), 1):
            # XML cannot hold these.
            cell = sheet.cell(number, column, re.sub("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]", "?", text))
            cell.data_type, cell.number_format = "s", "@"
            cell.alignment = Alignment(wrap_text=name != "record", vertical="top")
    book.save(stream)


def _rows(documents: Iterable[Document]) -> Iterator[list[str]]:
    yield list(_COLUMNS)
    hints = iter([_HELP])
    for sentence in chain.from_iterable(map(_sentences, documents)):
        for index in range(len(sentence.triples) or 1):
            triples = sentence.triples[index : index + 1]
            record = json.dumps(replace(sentence, triples=triples).to_record())
            if len(record) > _LONGEST_CELL:
                raise TercetError(
                    f"the text that begins {sentence.text[:40]!r} has a passage too long for a "
                    "spreadsheet's cell; review it in an annotation tool"
                )
            cells = [""] * 6 + [_HELP_IF_EMPTY]
            for triple in triples:
                names = [triple.subject.text, triple.relation, triple.object.text]
                types = [triple.subject.type or "", triple.object.type or ""]
                cells = [*names, "", *types, next(hints, "")]
            yield [sentence.text, *cells, record]


def _sentences(document: Document) -> Iterator[Document]:
    """A short text whole, and a long one in sentences, of which a triple may join several."""
    text = document.text
    spans = list(sentence_spans(text)) if len(text) > MOST_CHARACTERS else [(0, len(text))]
    starts = [start for start, _ in spans]
    beginning: list[list[Triple]] = [[] for _ in spans]
    for triple in document.triples:
        first = min(triple.subject.start, triple.object.start)
        beginning[max(bisect_right(starts, first) - 1, 0)].append(triple)
    triples: list[Triple] = []
    start, reach = None, 0
    for (first, end), its_triples in zip(spans, beginning, strict=True):
        start = first if start is None else start
        triples += its_triples
        reach = max([reach, *(e.end for t in its_triples for e in (t.subject, t.object))])
        if reach <= end and text.strip():
            is_whole = len(spans) == 1 or document.id is None
            id_ = document.id if is_whole else f"{document.id}:{start}-{end}"
            moved = tuple(_moved(triple, start) for triple in triples)
            yield Document(text[start:end], moved, id=id_)
            start, triples = None, []


def _moved(triple: Triple, start: int) -> Triple:
    ends = triple.subject, triple.object
    subject, object_ = (Entity(e.text, e.start - start, e.end - start, e.type) for e in ends)
    return Triple(subject, triple.relation, object_)
