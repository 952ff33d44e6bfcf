"""A graph as the exports read it: one node, edge and piece of evidence at a time."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from urllib.parse import quote

from msgspec import Struct

from tercet.graph.statements import Evidence

if TYPE_CHECKING:
    import networkx as nx


class Node(Struct, gc=False):
    id: str
    text: str
    type: str | None
    aliases: Sequence[str] | None = None


class Edge(Struct, gc=False):
    subject: str
    relation: str
    object: str
    count: int
    score: float | None
    # Read it to its end before taking the next edge.
    evidence: Iterable[Evidence]


class GraphView(NamedTuple):
    """Its nodes and edges can be read once."""

    nodes: Iterable[Node]
    edges: Iterable[Edge]
    has_aliases: bool


Graph: TypeAlias = "GraphView | nx.MultiDiGraph"


@contextmanager
def _collector_paused() -> Iterator[None]:
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()  # It would search the growing graph again and again, and find no garbage.
def to_networkx(view: GraphView) -> "nx.MultiDiGraph":
    import networkx as nx

    graph = nx.MultiDiGraph()
    nodes = {node.id: node for node in view.nodes}
    names: dict[str, str] = {}
    for edge in view.edges:
        for node in (nodes[edge.subject], nodes[edge.object]):
            if node.id not in names:
                names[node.id] = name = f"n{len(names)}"
                aliases = {"aliases": node.aliases} if view.has_aliases else {}
                graph.add_node(name, text=node.text, type=node.type, stable_id=node.id, **aliases)
        graph.add_edge(
            *(names[edge.subject], names[edge.object], edge.relation),
            relation=edge.relation,
            count=edge.count,
            score=edge.score,
            evidence=list(edge.evidence),
        )
    return graph


def view_of(graph: Graph, *, stable_ids: bool = False) -> GraphView:
    if isinstance(graph, GraphView):
        return graph
    nodes = dict(graph.nodes(data=True))
    ids = {name: _id(name, node, stable_ids) for name, node in nodes.items()}
    return GraphView(
        (Node(ids[name], n["text"], n["type"], n.get("aliases")) for name, n in nodes.items()),
        (
            Edge(ids[source], e["relation"], ids[target], e["count"], e["score"], e["evidence"])
            for source, target, e in graph.edges(data=True)
        ),
        any("aliases" in node for node in nodes.values()),
    )


def _id(name: object, node: dict[str, Any], stable: bool) -> str:
    """Users rename and add nodes, and every format writes an id unescaped."""
    if not stable:
        return quote(str(name), safe=":%")
    parts = (quote(node[part] or "", safe="") for part in ("type", "text"))
    return node.get("stable_id") or ":".join(parts)
