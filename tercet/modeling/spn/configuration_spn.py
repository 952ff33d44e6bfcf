"""Configuration of the Set Prediction Network."""

from typing import Any, ClassVar, Literal

from tercet.modeling.base_config import TripleConfig


class SPNConfig(TripleConfig):
    """Adds to `TripleConfig`:

    - `num_queries`: the most triples in a window. Training sizes it from the data.
    - `queries`: `"learned"` are the paper's, the same for every input. `"seeded"` start from the
      likeliest (subject start, relation, object start) of each input.
    - `pointers`: `"additive"` are the paper's tanh pointers; `"dot"` are dot products.
    - `decoder_layers`, `decoder_size`, `decoder_heads`, `decoder_ffn_size`: the decoder's shape.
    - `none_weight`: the weight of "no triple" in the relation loss.
    - `set_loss`: `"sum"` over a window's queries, as in the paper, or the `"mean"` of its authors.
    - `matching`: `"bipartite"`, or `"fixed"`, the paper's ablation: query `i` learns triple `i`.
    - `seed_bias`: how strongly, in logits, a seeded query favours its seed's relation and starts.
    - `seed_odds`: a seeded query's odds of being a triple start from its seed's score.
      `from_encoder` turns it on.
    - `query_norm`: pass learned queries through a LayerNorm and dropout.
    - `drop_none`: drop a query whose likeliest class is "no triple", whatever the threshold.
    - `entity_head`: learn entity spans and their types. Seeded queries need it.
    """

    model_type = "tercet-spn"
    optional_counts: ClassVar[tuple[str, ...]] = (*TripleConfig.optional_counts, "decoder_layers")
    on_when_new: ClassVar[tuple[str, ...]] = (*TripleConfig.on_when_new, "seed_odds")

    num_queries: int = 12
    queries: Literal["seeded", "learned"] = "seeded"
    pointers: Literal["dot", "additive"] = "dot"
    decoder_layers: int = 2
    decoder_size: int = 256
    decoder_heads: int = 4
    decoder_ffn_size: int = 512
    none_weight: float = 1.0
    set_loss: Literal["sum", "mean"] = "sum"
    matching: Literal["bipartite", "fixed"] = "bipartite"
    seed_bias: float = 8.0
    seed_odds: bool = False
    query_norm: bool = False
    drop_none: bool = False
    entity_head: bool = True

    @classmethod
    def sized_for(cls, most_triples: int) -> dict[str, Any]:
        return {"num_queries": max(12, most_triples + most_triples // 4)}

    def _check(self) -> None:
        super()._check()
        if self.decoder_size % self.decoder_heads:
            raise ValueError("decoder_size must be a multiple of decoder_heads")
        if self.queries == "seeded" and not self.entity_head:
            raise ValueError('seeded queries need entity_head; set queries to "learned"')
