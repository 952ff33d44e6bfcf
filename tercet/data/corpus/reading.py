"""The documents of a corpus: which reader a source takes, and what counts as one document."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, get_args

from tercet.data.corpus.annotated import annotated_texts, reader_for
from tercet.data.corpus.fields import Fields
from tercet.data.corpus.input_text import MAX_CHARACTERS, TOO_LONG, InputText
from tercet.data.corpus.prose import ProseOrLinesError, holds_prose
from tercet.data.corpus.whole_files import (
    TEXT_SUFFIXES,
    document_files,
    file_in_folder,
    is_document,
    whole_file,
)
from tercet.data.documents import DOCUMENT_SUFFIXES
from tercet.data.formats import LINE_FORMATS, recognise, table
from tercet.data.input import Dataset, Folder, MissingInputError, Source, json_rows, open_input
from tercet.data.input.dataset import from_parquet
from tercet.data.input.excel import EXCEL_SUFFIXES
from tercet.data.input.table_rows import open_table
from tercet.data.input.text_file import OVERLONG, TextFile, joined
from tercet.data.kinds import file_kind, standoff_format, title_lines
from tercet.data.reading import AnnotationStream
from tercet.data.sources import Reader
from tercet.errors import TercetError, option

logger = logging.getLogger(__name__)

# Leaves room for a document at the limit with every character escaped, as in "\ud83d\udcc8".
MAX_LINE = 13 * MAX_CHARACTERS


InputFormat = Literal["json", "text", "csv", "tsv", "parquet"]
_INPUT_FORMATS = get_args(InputFormat)
_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((*TEXT_SUFFIXES, ".sent", ""), "text"),
    **dict.fromkeys((".csv", *EXCEL_SUFFIXES), "csv"),
    ".tsv": "tsv",
}


class CorpusOptions(TypedDict, total=False):
    """How a corpus is read.

    Attributes:
        text_field: The field or column with the text. `a.b` reaches into a nested record.
        id_field: The one with the id. Without it, `id` serves, or else a text's position.
        keep_field: Further fields to keep with each text, such as its date.
        input_format: "json", "text", "csv", "tsv" or "parquet", if the name does not show it.
        encoding: That of text files, if it is not UTF-8.
        document: Read a text file whole, as one document.
        lines: Read each line of a text file as a document.
    """

    text_field: str | None
    id_field: str | None
    keep_field: str | Iterable[str] | None
    input_format: str | None
    encoding: str
    document: bool
    lines: bool


@dataclass
class Corpus:
    """Iterating streams its documents, in the same order every time. See `CorpusOptions`."""

    source: Source
    text_field: str | None = None
    id_field: str | None = None
    keep_field: str | Iterable[str] | None = None
    input_format: str | None = None
    encoding: str = "utf-8"
    document: bool = False
    lines: bool = False
    folder_suffixes: tuple[str, ...] = (*TEXT_SUFFIXES, *DOCUMENT_SUFFIXES)
    # Reads a folder's files, in order. The function that it is given can be pickled.
    map_files: Callable[[Any, Iterator[Path]], Iterable[InputText]] = map

    def __post_init__(self) -> None:
        if self.document and self.lines:
            raise TercetError(
                f"give {option('document', True)} or {option('lines', True)}, not both"
            )
        self.format = None if self.input_format is None else self.input_format.lower()
        if self.format not in (None, *_INPUT_FORMATS):
            raise TercetError(f"{option('input_format')} is one of {', '.join(_INPUT_FORMATS)}")
        if isinstance(self.source, os.PathLike):
            self.source = os.fspath(self.source)
        keep = [self.keep_field] if isinstance(self.keep_field, str) else self.keep_field or ()
        self.keep_field = tuple(dict.fromkeys(keep))
        self.fields = Fields(self.text_field, self.id_field, self.keep_field)

    def __iter__(self) -> Iterator[InputText]:
        try:
            "".encode(self.encoding)
            opened = open_input(self.source, stream=True)
        except LookupError:
            raise TercetError(f"unknown encoding {self.encoding!r}") from None
        except MissingInputError:
            raise TercetError(f"{self.source}: no such file or folder") from None
        if isinstance(opened, Folder):
            self._refuse_fields(opened.name)
            if self.format not in (None, "text"):
                raise TercetError(
                    f"{opened.name}: a folder is read as text files, not {self.format}"
                )
            if self.lines:
                flag = option("lines", True)
                raise TercetError(f"{flag} is for one file, and {opened.name} is a folder")
            read = partial(file_in_folder, opened.path, self.encoding)
            return iter(self.map_files(read, document_files(opened, self.folder_suffixes)))
        if self.format == "parquet" and isinstance(opened, TextFile):
            if opened.path is None:
                raise TercetError("Parquet cannot be read from standard input; name the file")
            opened = from_parquet(opened.name, {opened.name: opened.path})
        if isinstance(opened, TextFile):
            opened.encoding, opened.strict, opened.longest = self.encoding, False, MAX_LINE
            return self._file(opened)
        self._refuse_document(opened)
        return self._documents(opened.name, opened.rows(self._columns))

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.source if isinstance(self.source, str) else "the data"

    @property
    def can_be_reread(self) -> bool:
        if not isinstance(self.source, str):
            return not isinstance(self.source, Iterator | AnnotationStream)
        return self.source != "-" and not (self._path.is_fifo() or self._path.is_char_device())

    def includes(self, path: Path) -> bool:
        """Whether writing to `path` would change the corpus."""
        if not isinstance(self.source, str):
            return False
        if self.source == "-":
            return path.exists() and os.path.samestat(os.fstat(0), path.stat())
        if self._path.is_dir():
            inside = path.resolve().is_relative_to(self._path.resolve())
            return inside and is_document(path.resolve(), (*self.folder_suffixes, ".parquet"))
        return path.exists() and self._path.exists() and path.samefile(self._path)

    def estimate_size(self) -> int | None:
        """About how many documents there are, where that is cheap to tell."""
        if not isinstance(self.source, str):
            return len(self.source) if isinstance(self.source, Sized) else None
        path = self._path
        if path.is_dir():
            files = Folder(self.source, path).files()
            return sum(is_document(file, self.folder_suffixes) for file in files) or None
        if self.document or not path.is_file():
            return None
        if path.suffix.lower() == ".parquet":
            import pyarrow.parquet as pq  # Slow to import.

            with suppress(ValueError, OSError):  # Reading the rows reports the fault.
                return pq.read_metadata(path).num_rows
        is_text = path.suffix.lower() in TEXT_SUFFIXES and (
            self.lines or path.stat().st_size > MAX_CHARACTERS
        )
        if not is_text and path.suffix.lower() not in (".jsonl", ".ndjson"):
            return None
        with path.open("rb") as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))

    @property
    def _path(self) -> Path:
        return Path(self.name).expanduser()

    def _file(self, file: TextFile) -> Iterator[InputText]:
        format_ = self.format or _FORMATS.get(file.suffix)
        is_markup = format_ is None and file.suffix in DOCUMENT_SUFFIXES
        if format_ not in (None, "text") or (is_markup and self.lines):
            self._refuse_document(file)
        if self.document or self.lines or is_markup:
            return self._plain_text(file, whole=not self.lines)

        if self.format is None:
            kind = file_kind(file, table.formats(file, ""), may_be_text=True)
            if kind in LINE_FORMATS or (format_ is None and standoff_format(file.path)):
                self._refuse_fields(file.name)
                return annotated_texts(Reader().open(file))
            format_ = kind or format_
        if format_ is None:
            raise TercetError(
                f"{file.name}: cannot tell how to read a {file.suffix} file; "
                f"give {option('input_format', '|'.join(_INPUT_FORMATS))}"
            )
        if format_ == "json":
            # In JSON Lines, a title is a bad document like any other line, and keeps its place.
            start = title_lines(file)
            start *= "".join(file.opening[start:]).lstrip().startswith("[")
            _warn_of_title(file, file.opening[:start])
            return self._documents(file.name, json_rows(file, start))
        if format_ == "text":
            return self._plain_text(file, whole=False)
        rows = self._table(file, "\t" if format_ == "tsv" else ",")
        # Of all tables, only SemEval's has a text that is not the cell itself.
        return self._documents(file.name, rows, only="semeval")

    def _plain_text(self, file: TextFile, whole: bool) -> Iterator[InputText]:
        self._refuse_fields(file.name)
        id_ = file.path.name if file.path else 1
        if whole:
            return iter([whole_file(id_, file)])
        if self.lines or not holds_prose(file):
            return _line_documents(file)
        # The file's opening has been read, and a pipe has no way back.
        if len(text := joined(file.pieces(), MAX_CHARACTERS)) > MAX_CHARACTERS:
            advice = f"split it, or give {option('lines', True)}"
            raise ProseOrLinesError(
                f"{file.name} is prose of over {MAX_CHARACTERS:,} characters; {advice}"
            )
        return iter([InputText(id_, text, file.name).checked()])

    def _table(self, file: TextFile, separator: str) -> Iterator[tuple[str, Any]]:
        if not "".join(file.opening).strip():
            return iter(())
        if not (found := open_table(file, self.fields.is_header, self.fields.columns, separator)):
            raise TercetError(
                f"{file.name}: no header names a column {self.fields.text or 'text'!r}; the file "
                f"begins {''.join(file.opening).strip().splitlines()[0]!r:.200}. Choose the column "
                f"with {option('text_field')}"
            )
        _warn_of_title(file, found.above)
        return found.rows

    def _columns(self, names: list[str]) -> list[str]:
        """An annotation reader may need any of a dataset's columns."""
        if self.fields == Fields() and recognise(dict.fromkeys(names, ())):
            return names
        return self.fields.columns(names)

    def _documents(
        self, name: str, rows: Iterator[tuple[str, Any]], only: str | None = None
    ) -> Iterator[InputText]:
        opening = list(islice(rows, 1))
        rows = chain(opening, rows)
        format_ = reader_for(opening[0][1]) if opening and self.fields == Fields() else None
        if format_ and only in (None, format_):
            return annotated_texts(Reader(format_).rows(name, rows))
        return self.fields.rows(rows)

    def _refuse_fields(self, name: str) -> None:
        if self.fields != Fields():
            raise TercetError(
                f"{name} is read as plain text, which has no text or id field, and none to keep"
            )

    def _refuse_document(self, opened: TextFile | Dataset) -> None:
        if self.document or self.lines:
            flag = option("lines" if self.lines else "document", True)
            raise TercetError(f"{flag} is for plain text, and {opened.name} is not read as that")


def open_corpus(source: Source | Corpus, **reading: Unpack[CorpusOptions]) -> Corpus:
    """The texts of a file, a folder, a Hub dataset, a table, or strings, dicts or `Document`s.

    Nothing is read yet. A string is always a name, so put a single text in a list.
    """
    return source if isinstance(source, Corpus) else Corpus(source, **reading)


def _warn_of_title(file: TextFile, above: list[str]) -> None:
    if "".join(above).strip():
        logger.warning("%s: skipped the lines above line %d", file.name, len(above) + 1)


def _line_documents(file: TextFile) -> Iterator[InputText]:
    """One for each line that is not blank. Its id is the line's number."""
    for number, line in enumerate(file.lines(), 1):
        origin = f"{file.name}, line {number}"
        if line is OVERLONG:
            yield InputText(number, "", origin, TOO_LONG)
        # Files that were joined keep their byte-order marks.
        elif (text := line.lstrip("\ufeff").rstrip("\r\n")).strip():
            yield InputText(number, text, origin).checked()
