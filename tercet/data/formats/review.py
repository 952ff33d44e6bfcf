"""The review spreadsheet: a row for each suggested triple, with a person's verdict on it.

A row's last cell holds, in ASCII, the record that it was written from. That keeps the mentions'
spans, and shows what a spreadsheet program has done to the other cells.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from tercet.core.document import Document
from tercet.data import cells
from tercet.data.annotations import Cause, Lost
from tercet.data.draft import Draft, Item, Link, Mention, RowError, lost_row
from tercet.data.fields import Field, Rows, show
from tercet.data.folding import fold
from tercet.data.formats.mapped import REQUIRED, Mapped
from tercet.data.mentions import Finder
from tercet.data.unrelated import is_dash
from tercet.errors import TercetError

COLUMNS = Mapped("verdict=verdict record=record", required=(*REQUIRED, "verdict"))

_YES = (
    *("yes", "y", "x", "1", "ok", "correct", "right", "✓", "✔", "ja", "j", "oui", "sí", "si", "sì"),
    *("sim", "tak", "ano", "kyllä", "igen", "evet", "да", "так", "ναι", "是", "对", "はい", "예"),
    *cells.TRUE,
)
_NO = (
    *("no", "n", "0", "wrong", "incorrect", "✗", "✘", "nein", "non", "não", "nee", "nej", "nei"),
    *("nie", "ne", "ei", "nem", "hayır", "нет", "ні", "όχι", "否", "错", "いいえ", "아니요"),
    *cells.FALSE,
)
# "none" says of any row that its sentence has nothing there.
_WORDS = {"yes": _YES, "no": _NO, "none": ("none", "nothing"), "": ("", "?")}
_VERDICTS = {fold(word): verdict for verdict, words in _WORDS.items() for word in words}
_UTF8 = 'save the sheet as .xlsx or as "CSV UTF-8"'


@dataclass
class _Row:
    origin: str
    cells: dict[str, str]
    record: Document | None

    @property
    def is_empty(self) -> bool:
        return all(is_dash(self.cells.get(role, "-")) for role in REQUIRED[1:])

    @property
    def verdict(self) -> str:
        if (verdict := _verdict(cell := self.cells.get("verdict", ""))) is None:
            raise RowError(f"the verdict must be yes, no or empty, not {show(cell)}")
        return verdict


def _verdict(cell: str) -> str | None:
    return _VERDICTS.get(re.sub(r"[.,]0*$|\ufe0f", "", fold(cell).strip().lstrip("'")))


def read(source: Rows) -> Iterator[Item]:
    """A text for each sentence whose rows all have a verdict, wherever they stand."""
    rows = []
    for origin, value in source:
        try:
            if isinstance(value, RowError):
                raise value
            found = COLUMNS.cells(Field(value, "a row").row())
            strings = {role: str(cell) for role, cell in found.items() if str(cell).strip()}
            rows += [_Row(origin, strings, _record(strings.pop("record", None)))] * bool(strings)
        except RowError as error:
            yield lost_row(origin, error, [""])
    _decode(rows)

    written = {
        fold(row.cells["text"]).strip(): row.record.text
        for row in rows
        if row.record and _has_its_sentence(row, row.record)
    }
    sentences: dict[str, list[_Row]] = {}
    text = ""
    for row in rows:
        if row.record:
            text = row.record.text
        elif cell := row.cells.get("text"):  # A row without one goes with the row above.
            text = written.get(fold(cell).strip(), cells.unguarded(cell))
        sentences.setdefault(text, []).append(row)
    for text, its_rows in sentences.items():
        yield _sentence(text, its_rows)


def _record(cell: str | None) -> Document | None:
    try:
        return None if cell is None else msgspec.json.decode(cell, type=Document)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise RowError("the cell under `record` was changed; restore it, or clear it") from None


def _decode(rows: list[_Row]) -> None:
    """Excel's plain CSV is in the locale's code page. The records prove which one that is."""
    records = [row.record for row in rows if row.record]
    known = {t.relation for record in records for t in record.triples}
    letters = {letter for record in records for letter in record.text + "".join(known)}
    encoding = cells.proven_encoding(
        (cell for row in rows for cell in row.cells.values()),
        lambda cell: letters.issuperset(c for c in cell if not c.isascii()) or bool(_verdict(cell)),
    )
    if encoding is None:
        raise TercetError(f"{rows[0].origin.rpartition(', ')[0]} is not UTF-8 text; {_UTF8}")
    for row in rows:
        row.cells = {role: cells.recoded(cell, encoding) for role, cell in row.cells.items()}


def _has_its_sentence(row: _Row, record: Document) -> bool:
    # Windows saves a letter that its code page lacks as a question mark, or without its accent.
    cell = row.cells.get("text", "")
    return bool(cell) and any(
        cells.is_saved_as(same(record.text), same(saved))
        for saved in (cells.unguarded(cell), cell)
        for same in (str, fold)
    )


def _sentence(text: str, rows: list[_Row]) -> Item:
    records = [row.record for row in rows if row.record]
    draft = Draft(rows[0].origin, text, id=records[0].id if records else None)
    types = {e.text: e.type for record in records for e in record.arguments if e.type}
    for row in rows:
        try:
            if not text:
                raise RowError("the sentence is missing")
            if row.record and "text" in row.cells and not _has_its_sentence(row, row.record):
                raise RowError(
                    "the sentence is not the one that was written here; restore it, or for a "
                    "sentence of your own clear the cell under `record`"
                )
            if row.verdict == "yes" and not row.is_empty:
                subject, object_ = (
                    _mention(row, side, text, types) for side in ("subject", "object")
                )
                draft.links.append(Link(subject, _relation(row), object_))
        except RowError as error:
            # The sentence's other rows alone would teach a miss.
            return lost_row(row.origin, error, [""])
    triples = [row for row in rows if not row.is_empty]
    empty = [row for row in rows if row.is_empty]
    is_begun = any(row.verdict for row in rows)
    if waiting := [row for row in triples if not row.verdict] if is_begun else rows:
        cause = Cause.HALF_REVIEWED if is_begun else Cause.NO_VERDICT
        return Lost(waiting[0].origin, cause, "write yes or no under `verdict`")
    if not draft.links and any(row.verdict == "no" for row in empty):
        detail = "no on an empty row says that a triple is missing; add it, or write yes"
        return Lost(empty[0].origin, Cause.HALF_REVIEWED, detail)
    return draft


def _is_unedited(cell: str, text: str) -> bool:
    """A cell that has lost all of its letters may have been anything."""
    return bool(cell.strip("? ")) and any(
        cells.is_saved_as(text, saved) for saved in (cell, cells.unguarded(cell))
    )


def _label(cell: str, written: str | None) -> str:
    if written and _is_unedited(cell, written):
        return written
    if "??" in cell:
        raise RowError(f"{show(cell)} has lost its letters; {_UTF8}")
    return cells.unguarded(cell).strip()


def _relation(row: _Row) -> str:
    written = row.record.triples[0].relation if row.record and row.record.triples else None
    return Field(_label(row.cells.get("relation", ""), written), "relation").label()


def _mention(row: _Row, side: str, text: str, types: dict[str, str]) -> Mention:
    """At the place that was suggested, on either side, unless the name was edited."""
    cell = Field(row.cells)[side].label()
    written = row.record.arguments[:: 1 if side == "subject" else -1] if row.record else []
    kept = next((entity for entity in written if _is_unedited(cell, entity.text)), None)
    name = kept.text if kept else _label(cell, None)
    suggested = written[0].type if written else None
    type_ = _label(row.cells.get(f"{side}_type", ""), suggested) or None
    if type_ in (None, suggested):  # Left alone, it follows the name.
        type_ = kept.type if kept else types.get(name, type_)
    if kept:
        return Mention(side, name, (kept.start, kept.end), type_)
    found = Finder(text).find(name)
    if not found.candidate_spans or (name.isdigit() and not found.whole):
        hint = "; type an apostrophe before a number or a date" * any(map(str.isdigit, name))
        raise RowError(f"{side}: {show(name)} is not in the sentence{hint}")
    return Mention(side, name, type=type_)
