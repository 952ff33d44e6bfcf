"""A Ray Data stage, for a corpus that needs several machines."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from tercet.core.document import Record
from tercet.core.extractor import Extractor
from tercet.data.arrow import to_table
from tercet.data.corpus import InputText, open_corpus
from tercet.errors import TercetError, option
from tercet.extras import needs_extra
from tercet.integrations.arrow import ArrowExtractor
from tercet.runtime.loading import Model, Source, as_extractor, source_of

with needs_extra("ray"):
    import ray
    from ray.data import ActorPoolStrategy, Dataset, from_items

logger = logging.getLogger(__name__)

BATCH_DOCUMENTS = 512


class _Actor(ArrowExtractor):
    def __init__(self, model: Source | Extractor, **settings: Any) -> None:
        super().__init__(model() if isinstance(model, Source) else model, **settings)


def extract_triples(
    dataset: Dataset,
    extract: Model,
    *,
    actors: int | None = None,
    cpus: float = 1,
    gpus: float = 0,
    batch_documents: int = BATCH_DOCUMENTS,
    **settings: Any,
) -> Dataset:
    """A row of `SCHEMA` for each of `dataset`'s, in any order. `settings` are `ArrowExtractor`'s.

    Each actor takes `cpus` and `gpus`, and loads the model itself. The pool grows to `actors`, or
    without that to fill the cluster, but leaves a CPU for Ray's own tasks.
    """
    extractor = as_extractor(extract, device="cpu" if isinstance(extract, str | Path) else None)
    ArrowExtractor(extractor, **settings)  # Names a wrong option here, and not in every actor.
    if gpus and source_of(extractor).int8:
        raise TercetError(f"int8 runs on the CPU only: give {option('gpus', 0)}")
    if checkpoints := getattr(dataset.context, "checkpoint_config", None):
        # Ray compares the ids that were written with those that it reads. A miss repeats the row.
        schema = dataset.schema()
        kind = dict(zip(schema.names, schema.types, strict=True)).get("id") if schema else None
        used = {checkpoints.id_column, settings.get("id_field") or "id"}
        if used != {"id"} or kind not in (pa.string(), pa.large_string()):
            raise TercetError("Ray's checkpoints need the ids in a column of strings named 'id'")
    # An actor that was given no GPU may still see those of its node.
    source = extractor.source and replace(source_of(extractor), device="cuda" if gpus else "cpu")
    # A block goes to one actor, and is what a lost actor costs. Ray's hold hours of this work.
    return dataset.repartition(target_num_rows_per_block=batch_documents).map_batches(
        _Actor,
        fn_constructor_args=[source or extractor],
        fn_constructor_kwargs=settings,
        batch_format="pyarrow",
        batch_size=batch_documents,
        compute=_pool(actors, cpus),
        num_cpus=cpus,
        num_gpus=gpus,
    )


def _pool(actors: int | None, cpus: float) -> ActorPoolStrategy:
    """Ray waits for ever if the pool's least size leaves no CPU to read and write with."""
    if not cpus:
        return ActorPoolStrategy(size=actors)
    room = int((ray.cluster_resources().get("CPU", 0) - 1) // cpus)
    if room < 1:  # It is no error, since a cluster may grow.
        logger.warning(
            "Nothing will run until Ray has %g CPUs. On fewer, give %s and %s.",
            cpus + 1,
            option("actors", 1),
            option("cpus", 0),
        )
    return ActorPoolStrategy(min_size=max(min(actors or 1, room), 1), max_size=actors)


def read_corpus(
    files: str | Path | Iterable[str | Path],
    *,
    id_field: str | None = "id",
    keep_fields: Sequence[str] = (),
    **reading: Any,
) -> Dataset:
    """Reads files as `tercet predict` does, a task for each, so a bad line is an error row where
    `ray.data.read_json` would stop. With `id_field=None`, ids say where a text was read.
    `reading` takes the other options of `tercet.predict` that say how, such as `text_field`."""
    paths = [files] if isinstance(files, str | Path) else list(files)
    if not paths:
        raise TercetError("there are no files to read")
    reading |= {"id_field": id_field, "keep_field": keep_fields}

    def read(batch: pa.Table) -> Iterator[pa.Table]:
        for path in batch["path"].to_pylist():
            texts = enumerate(open_corpus(path, **reading), 1)
            rows = (_row(text, position, id_field) for position, text in texts)
            while chunk := list(islice(rows, BATCH_DOCUMENTS)):
                yield to_table(chunk)

    items = [{"path": str(Path(path).absolute())} for path in paths]
    return from_items(items, override_num_blocks=len(items)).map_batches(
        read, batch_format="pyarrow", batch_size=None
    )


def _row(text: InputText, position: int, id_field: str | None) -> Record:
    # An unreadable row goes by its position, which each file counts anew.
    has_id = id_field is not None and not (text.error and text.id == position)
    row = {"id": text.id if has_id else text.origin, "text": text.text, **(text.carried or {})}
    return row | {"error": text.error and f"{text.origin}: {text.error}"}
