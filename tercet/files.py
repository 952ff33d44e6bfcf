"""Output files: written whole or not at all, and never over an input."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tercet.errors import TercetError


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    if path.is_dir():
        raise TercetError(f"{path} is a folder, not a regular file; choose another --output")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise TercetError(f"{path} is an input; choose another --output")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` once it is whole."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".tercet-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
