"""Running the model once on text that repeats, such as boilerplate and syndicated sentences."""

from collections.abc import Callable, Iterable, Iterator

from tercet.core.tables import Decoded
from tercet.core.windowing import Window

# A batch, and what the model found in it.
Found = tuple[list[Window], Decoded]
# About what Python's own objects take, beside the tables.
_WINDOW_BYTES, _BATCH_BYTES = 300, 1000


class Repeats:
    """Across calls, it remembers the latest results, in about `size` bytes."""

    def __init__(self, size: int = 0) -> None:
        self._size = size
        self.clear()

    def clear(self) -> None:
        # Once the newer half is full, it takes the place of the older one.
        self._newer: dict[tuple[bytes, float], tuple[Decoded, int]] = {}
        self._older, self._filled = self._newer.copy(), 0

    def read(
        self,
        windows: Iterable[Window],
        threshold: float,
        run: Callable[[list[Window]], Iterable[Found]],
    ) -> Iterator[Found]:
        """What `run` would give for `windows`. It gets only one of each that is not known."""
        new: dict[bytes, list[Window]] = {}
        for window in windows:
            key = (digest := window.digest(), threshold)
            if known := self._newer.get(key) or self._older.get(key):
                yield [window], of_one_window(*known)
            else:
                new.setdefault(digest, []).append(window)
        for batch, found in run([copies[0] for copies in new.values()]):
            yield batch, found
            digests = [window.digest() for window in batch]
            for row, digest in enumerate(digests):
                yield from (([copy], of_one_window(found, row)) for copy in new[digest][1:])
            if self._size:
                self._remember(digests, threshold, found)

    def _remember(self, digests: list[bytes], threshold: float, found: Decoded) -> None:
        if self._filled > self._size / 2:
            self._older, self._newer, self._filled = self._newer, {}, 0
        self._newer.update({(each, threshold): (found, row) for row, each in enumerate(digests)})
        self._filled += _BATCH_BYTES + _WINDOW_BYTES * len(digests)
        self._filled += sum(table.nbytes for table in found if table is not None)


def of_one_window(found: Decoded, row: int) -> Decoded:
    own = found.triples[:, 0] == row
    entities, triples = found.entities[found.entities[:, 0] == row], found.triples[own]
    entities[:, 0] = triples[:, 0] = 0
    vectors = None if found.vectors is None else found.vectors[row : row + 1]
    return Decoded(entities, triples, found.scores[own], vectors)
