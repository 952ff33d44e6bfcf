"""`build_graph`: from the triples of many documents to one graph, in memory or in a file."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from tercet.core.document import Document
from tercet.data import Source, iter_records, source_files
from tercet.data.annotations import counted
from tercet.errors import TercetError, option
from tercet.graph.alias_table import read_aliases
from tercet.graph.export import write_graphml, write_turtle
from tercet.graph.naming import Linker
from tercet.graph.neo4j import NEO4J_FILES, write_neo4j
from tercet.graph.statements import statements
from tercet.graph.store import Store, merged
from tercet.graph.view import to_networkx
from tercet.storage.job_state import is_unfinished
from tercet.storage.ownership import check_output

if TYPE_CHECKING:
    import networkx as nx

logger = logging.getLogger(__name__)

_FOLDERS = {"neo4j": list(NEO4J_FILES)} | {
    suffix: [f"{table}.{suffix}" for table in ("nodes", "edges", "evidence")]
    for suffix in ("csv", "parquet")
}
_FORMATS = ("graphml", "turtle", *_FOLDERS)


@dataclass(frozen=True)
class GraphSummary:
    """What `build_graph` wrote."""

    output: Path
    nodes: int
    edges: int
    bad_documents: int


@overload
def build_graph(records: Source, *, output: None = None, **options: Any) -> "nx.MultiDiGraph": ...
@overload
def build_graph(
    records: Source, *, output: str | PathLike[str], **options: Any
) -> GraphSummary: ...
def build_graph(  # type: ignore[misc]  # The overloads leave the options to this signature.
    records: Source,
    *,
    output: str | PathLike[str] | None = None,
    format: str | None = None,
    link_names: bool = False,
    aliases: str | PathLike[str] | Mapping[str, str] | None = None,
    min_score: float = 0.0,
    min_count: int = 1,
    sentences: bool = False,
    overwrite: bool = False,
) -> "nx.MultiDiGraph | GraphSummary":
    """Merge the triples of many documents into a graph whose edges carry their evidence.

    Mentions with one text and type are one node, and each distinct triple is one edge.

    Args:
        records: Records in any form, such as a path, a DataFrame, dicts or `Document`s, or what
            an extractor returns: a list of triples, or a list of such lists.
        output: The file to write, or for `neo4j`, `csv` and `parquet` the folder. The graph is
            then never held in memory.
        format: `graphml`, `turtle`, `neo4j`, `csv` or `parquet`. By default, the suffix of
            `output` tells.
        link_names: Make one node of an entity's spellings, short names and acronyms.
        aliases: Names, each with its canonical name or id, as a dict or a CSV file.
        min_score: Leave out evidence with a lower score.
        min_count: Then leave out edges with fewer pieces of evidence, and nodes without an edge.
        sentences: Give each piece of evidence its sentence.
        overwrite: Also replace files that Tercet did not write, or that have changed since.

    Returns:
        With `output`, the counts of what was written. Otherwise a `networkx.MultiDiGraph`. Its
        nodes are called `n0`, `n1` and so on, and have `text`, `type`, `stable_id` and, when names
        are joined, `aliases`. Its edges are keyed by relation, and have `relation`, `count`,
        `score` and `evidence`.
    """
    if not 0 <= min_score <= 1:
        raise TercetError(f"{option('min_score')} must be from 0 to 1, not {min_score}")
    if output is not None:
        output = Path(output).expanduser()
        format = _format_of(output, format)
        _check_output(output, format, records, aliases, overwrite)
    elif format is not None:
        raise TercetError(f"{option('format')} is that of a file; name it with {option('output')}")
    linker = Linker(link_names, None if aliases is None else read_aliases(aliases))
    if any(map(is_unfinished, source_files(records))):
        logger.warning("The job that writes %s has not finished: the graph is partial", records)

    bad = 0

    def noted(document: Document) -> Document:
        nonlocal bad
        if (cause := document.error) and (bad := bad + 1) == 1:
            logger.warning("%s has no triples, as its document was bad: %s", document.origin, cause)
        return document

    documents = map(noted, iter_records(records, textless=not sentences))
    with merged(statements(documents, linker, min_score, sentences), linker, min_count) as store:
        if output is None:
            return to_networkx(store.view())
        _write(store, output, str(format), overwrite)
        nodes, edges = store.count("nodes"), store.count("edges")
        skipped = f"; skipped {counted(bad, 'bad document')}" if bad else ""
        sizes = counted(nodes, "node"), counted(edges, "edge")
        logger.info("Wrote %s and %s to %s%s", *sizes, output, skipped)
        if logger.isEnabledFor(logging.INFO):
            _summarise_names(store, link_names)
    return GraphSummary(output, nodes, edges, bad)


def _format_of(output: Path, format: str | None) -> str:
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix[1:]
    chosen = format or {"ttl": "turtle"}.get(suffix, suffix)
    if chosen not in _FORMATS:
        fault = f"unknown format {format!r}" if format else f"the name {output} shows no format"
        raise TercetError(f"{fault}; give {option('format')}, one of {', '.join(_FORMATS)}")
    return chosen


def _check_output(
    output: Path, format: str, records: Source, aliases: object, overwrite: bool
) -> None:
    """The writers check too, but only once the corpus has been read."""
    given = (each for each in (records, aliases) if isinstance(each, str | PathLike))
    named = [Path(each).expanduser().resolve() for each in given]
    if any(path.is_dir() and output.resolve().is_relative_to(path) for path in named):
        raise TercetError(f"{output} is in the input folder; choose another {option('output')}")
    paths = [output / name for name in _FOLDERS.get(format, [""])]
    check_output(*paths, inputs=[*named, *source_files(records)], overwrite=overwrite)
    # These two formats each have a nodes.csv, without which the other's edges are of no use.
    other = {"csv": "relationships.csv", "neo4j": "edges.csv"}.get(format)
    if other and not overwrite and (output / other).exists() and paths[0].exists():
        raise TercetError(f"{output} holds another format; choose another {option('output')}")


def _write(store: Store, output: Path, format: str, overwrite: bool) -> None:
    if format == "neo4j":
        logger.info(
            "Import into an empty database with:\n  %s\n"
            "or copy the CSV files to a running server's import folder, and load them with:\n  %s",
            write_neo4j(store.view(), output, overwrite=overwrite),
            shlex.join(["cypher-shell", "--file", str(output / "load.cypher")]),
        )
    elif format in _FOLDERS:
        from tercet.graph.tables import write_tables  # pyarrow is slow to import.

        write_tables(store, output, _FOLDERS[format], overwrite)
    else:
        write = write_graphml if format == "graphml" else write_turtle
        write(store.view(), output, overwrite=overwrite)


def _summarise_names(store: Store, link_names: bool) -> None:
    found = store.count_distinct("id")
    if store.has_aliases:
        names = store.count_distinct("type, text")
        logger.info("Made %s of %s", counted(found, "node"), counted(names, "name"))
    if not link_names:
        fewer = max(0, found - store.count_distinct("linked_id"))
        flag = option("link_names", True)
        logger.info("%s would join %s of the %s found", flag, f"{fewer:,}", counted(found, "node"))
