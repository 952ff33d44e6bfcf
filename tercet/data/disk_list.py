"""Documents kept on disk, for data that is too large to hold and must be read more than once."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryFile, gettempdir
from typing import IO

from msgspec import json

from tercet.core.document import Document
from tercet.storage.disk import naming_full_disk

_decode = json.Decoder(Document).decode


class DiskList:
    """A list of documents, without their `fields`."""

    def __init__(self, documents: Iterable[Document], file: IO[bytes]) -> None:
        self._file, self._offsets = file, array("q", [0])
        for document in documents:
            origin = document.origin.encode(errors="replace").decode()  # A file name is any bytes.
            stored = json.encode(replace(document, fields={}, origin=origin))
            self._offsets.append(self._offsets[-1] + file.write(stored))

    def __getitem__(self, position: int) -> Document:
        start, end = self._offsets[position : position + 2]
        self._file.seek(start)
        return _decode(self._file.read(end - start))

    def __iter__(self) -> Iterator[Document]:
        return map(self.__getitem__, range(len(self._offsets) - 1))


@contextmanager
def on_disk(documents: Iterable[Document]) -> Iterator[DiskList]:
    """The file has no name, so not even a kill leaves the texts behind."""
    with naming_full_disk(gettempdir()), TemporaryFile() as file:
        yield DiskList(documents, file)
