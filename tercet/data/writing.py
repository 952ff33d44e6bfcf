"""Writing documents as records."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from tercet.core.document import Document
from tercet.storage.disk import naming_full_disk
from tercet.storage.staging import replacing


def write_records(documents: Iterable[Document], stream: IO[bytes]) -> None:
    for document in documents:
        stream.write(f"{json.dumps(document.to_record(), ensure_ascii=False)}\n".encode())


@contextmanager
def output_stream(
    path: str | os.PathLike[str] | None, inputs: Iterable[Path] = (), overwrite: bool = False
) -> Iterator[IO[bytes]]:
    """What is written reaches `path`, or else standard output, only once all of it is there."""
    if path is None:
        with naming_full_disk("standard output"), TemporaryFile() as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    else:
        target = Path(path).expanduser()
        with replacing(target, inputs=inputs, overwrite=overwrite) as draft, draft.open("wb") as to:
            yield to
