"""Tercet: train a model that turns text into (subject, relation, object) triples.

Importing it registers the models with the Auto classes and the `triple-extraction` pipeline.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tercet import architectures
from tercet.errors import TercetError
from tercet.modeling.configuration_sdn import SDNConfig
from tercet.modeling.configuration_spn import SPNConfig
from tercet.modeling.modeling_sdn import SDNForRelationExtraction
from tercet.modeling.modeling_spn import SPNForTripleExtraction
from tercet.modeling.tables import TripleCollator

if TYPE_CHECKING:
    from tercet.metric.triple_f1.triple_f1 import TripleF1
    from tercet.training.examples import make_examples
    from tercet.training.run import train

__all__ = [
    "SDNConfig",
    "SDNForRelationExtraction",
    "SPNConfig",
    "SPNForTripleExtraction",
    "TercetError",
    "TripleCollator",
    "TripleF1",
    "make_examples",
    "train",
]

# These import `datasets` or `evaluate`, which prediction has no need to wait for.
_ON_DEMAND = {
    "TripleF1": "tercet.metric.triple_f1.triple_f1",
    "make_examples": "tercet.training.examples",
    "train": "tercet.training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'tercet' has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)


architectures.register()
