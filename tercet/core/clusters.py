"""The clusters of a document's mentions, by the vectors of a model's coreference head."""

import re
from collections import deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from tercet.core.document import Span
from tercet.core.names import is_pronoun

# Two mentions corefer with the logit SCALE * cosine + BIAS, plus SAME_SPELLING if they are spelt
# alike. Training uses the same sum, so the head learns when a spelling misleads, as "it" does.
SCALE, BIAS, SAME_SPELLING = 10.0, -6.0, 5.0
# Two towns have like vectors too, and a false link merges their facts. So in prediction a name
# pays this to join a cluster none of whose last few names it resembles.
UNLIKE, RECENT_NAMES = 2.5, 16
# A mention is compared with this many of the clusters named last, which keeps a long text linear.
RECENT_CLUSTERS = 128


def spelling(name: str) -> str:
    return " ".join(name.casefold().split())


def cluster_rows(names: Sequence[str], clusters: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The `entity_clusters` of a window's entities."""
    spellings = [spelling(name) for name in names]
    return [
        (clusters.index(t), spellings.index(s)) for t, s in zip(clusters, spellings, strict=True)
    ]


@dataclass(eq=False)
class _Cluster:
    number: int
    total: np.ndarray
    mentions: int = 0
    names: deque[str] = field(default_factory=lambda: deque(maxlen=RECENT_NAMES))

    def might_be_called(self, name: str) -> bool:
        return not self.names or is_pronoun(name) or any(_resemble(name, n) for n in self.names)


def _resemble(one: str, other: str) -> bool:
    """Whether one has all the words of the other, or could be its acronym."""
    short, full = sorted((one, other), key=len)
    if short.isupper() and short[0] == full[0].upper() and " " not in short:
        return True
    return set(re.findall(r"\w+", short.casefold())) <= set(re.findall(r"\w+", full.casefold()))


def link(text: str, vectors: Mapping[Span, np.ndarray], margin: float = 0.0) -> dict[Span, str]:
    """An id for each mention. In the text's order, each joins the cluster whose mentions it fits
    best on average, if it fits any. A new spelling must fit by `margin`, in logits."""
    ids: dict[Span, str] = {}
    recent: dict[_Cluster, None] = {}
    last_spelt: dict[str, _Cluster] = {}
    for span in sorted(vectors):
        vector = vectors[span] / max(float(np.linalg.norm(vectors[span])), 1e-12)
        name = spelling(written := text[slice(*span)])
        alike = last_spelt.get(name)
        known = [*islice(reversed(recent), RECENT_CLUSTERS), *([alike] if alike else [])]
        logits = [
            SCALE * (vector @ t.total) / t.mentions
            + BIAS
            + (SAME_SPELLING if t is alike else -margin)
            for t in known
        ]
        logits = [
            logit - UNLIKE * (logit > 0 and t is not alike and not t.might_be_called(written))
            for logit, t in zip(logits, known, strict=True)
        ]
        if max(logits, default=0) > 0:
            cluster = known[int(np.argmax(logits))]
            del recent[cluster]
        else:
            cluster = _Cluster(len(recent), np.zeros_like(vector))
        cluster.total += vector
        cluster.mentions += 1
        if written not in cluster.names and not is_pronoun(written):
            cluster.names.append(written)
        recent[cluster], last_spelt[name], ids[span] = None, cluster, f"e{cluster.number}"
    return ids
