"""Writing documents as records."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from tercet.errors import TercetError
from tercet.modeling.document import Document


def write_records(documents: Iterable[Document], stream: BinaryIO) -> None:
    for document in documents:
        stream.write(f"{json.dumps(document.to_record(), ensure_ascii=False)}\n".encode())


def save_records(documents: Iterable[Document], path: Path, inputs: Iterable[Path] = ()) -> None:
    """Write `path` whole or not at all, and never over one of `inputs`."""
    if path.is_dir():
        raise TercetError(f"{path} is a folder; name a file to write")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise TercetError(f"{path} is one of the input files; name another file to write")
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            write_records(documents, stream)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tercet-", dir=path.parent) as folder:
        unfinished = Path(folder, path.name)
        with unfinished.open("wb") as stream:
            write_records(documents, stream)
        if path.exists():
            shutil.copymode(path, unfinished)
        unfinished.replace(path)
