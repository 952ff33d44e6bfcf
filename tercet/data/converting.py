"""`tercet.convert`: annotations in any format, as records or for an annotation tool."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Unpack, get_args

from tercet.core.document import Document
from tercet.data import AnnotationOptions, AnnotationStream, Source, source_files
from tercet.data.disk_list import on_disk
from tercet.data.fields import UNTYPED
from tercet.data.writers import brat, doccano, label_studio, review
from tercet.data.writing import output_stream, write_records
from tercet.errors import TercetError, option

logger = logging.getLogger(__name__)

Target = Literal["records", "csv", "label-studio", "doccano", "brat"]
_WRITERS = {"label-studio": label_studio.write, "doccano": doccano.write, "csv": review.write}


def convert(
    data: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    to: str = "records",
    overwrite: bool = False,
    **reading: Unpack[AnnotationOptions],
) -> list[Document] | None:
    """Read annotations in any format, and give them as records or write them for a tool.

    A tool gets predictions as suggestions to review. Data counts as predictions if it has a score,
    was labelled by a language model, or has no triple at all.

    Args:
        data: A file, a brat folder, a Hub id, a DataFrame, a `Dataset`, dicts or `Document`s.
        output: The file to write, a folder for brat, or "-" for standard output.
        to: "records", "label-studio", "doccano", "brat", or "csv" for a spreadsheet to review,
            which is an Excel file if `output` ends in .xlsx.
        overwrite: Replace an output that Tercet did not write, or that has changed since.
        **reading: How the data is read.

    Returns:
        The documents, or None if they were written to `output`.
    """
    if to not in (targets := get_args(Target)):
        raise TercetError(f"{option('to')} is one of {', '.join(targets)}, not {to!r}")
    if output is None and to != "records":
        raise TercetError(f"{option('to', to)} writes a file; name it with {option('output')}")
    writer_for(to, Path(output or ""))
    if output == "-" and to == "brat":
        raise TercetError(f"brat data is a folder; name it with {option('output')}")
    annotations = AnnotationStream(data, **reading)
    if output is None:
        return list(annotations)
    path = None if output == "-" else Path(output).expanduser()
    inputs = source_files(data, annotations.format)
    if to == "records":
        with output_stream(path, inputs, overwrite) as stream:
            write_records(annotations, stream)
    else:
        _write_for_tool(annotations, to, path, inputs, overwrite)
    if path:
        logger.info("Wrote %s", output)
    return None


def writer_for(to: str, output: Path) -> Any:
    """What writes a tool's format to one stream. Raises if the name promises another format."""
    suffix = output.suffix.lower()
    if suffix == ".parquet" or (suffix in (".csv", ".xlsx") and to != "csv"):
        raise TercetError(
            f"the {to} format is no {suffix} file; choose another {option('output')}, or "
            f"{option('to', 'csv')} for a spreadsheet"
        )
    return review.write_workbook if suffix == ".xlsx" else _WRITERS.get(to)


def _write_for_tool(
    source: Iterable[Document], to: str, path: Path | None, inputs: list[Path], overwrite: bool
) -> None:
    """A prediction without triples looks like a negative example, so all are read first."""
    losses: Counter[str] = Counter()
    relations, types, fields = set[str](), set[str](), set[str]()

    def noted(document: Document) -> bool:
        losses["alternative spans"] += sum(bool(e.alternatives) for e in document.entities)
        losses["entity ids"] += sum(e.entity is not None for e in document.entities)
        losses["scores"] += sum(triple.score is not None for triple in document.triples)
        losses["fields"] += len(document.fields)
        losses["page starts"] += len(document.page_starts)
        losses["records with an error"] += document.error is not None
        relations.update(triple.relation for triple in document.triples)
        types.update(entity.type or UNTYPED for entity in document.entities)
        fields.update(document.fields)
        return document.error is None

    with on_disk(filter(noted, source)) as documents:
        # `label` marks its records. Without any triple there is no score to tell by, and a
        # needless review loses nothing.
        if predictions := bool(losses["scores"]) or "model_labelled" in fields or not relations:
            logger.info("These may be a model's predictions, so they are written to be reviewed")
        if path and to == "brat":
            brat.save(documents, path, inputs, overwrite, predictions)
        else:
            with output_stream(path, inputs, overwrite) as stream:
                writer_for(to, path or Path())(documents, stream, predictions=predictions)
    if left_out := ", ".join(f"{what} ({count:,})" for what, count in (+losses).items()):
        logger.warning("The %s format has no place for: %s", to, left_out)
    if to == "label-studio":
        config = label_studio.labelling_config(sorted(relations), sorted(types))
        logger.info("The project's labelling config:\n%s", config)
