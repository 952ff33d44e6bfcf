"""The Set Prediction Network of Sui et al. (arXiv 2011.01675)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, one_hot
from transformers.utils import ModelOutput

from tercet.core.tables import FACT, START, Decoded
from tercet.modeling.base_model import TripleModel
from tercet.modeling.coreference import coreference_loss
from tercet.modeling.layers import IMPOSSIBLE, take
from tercet.modeling.spn.configuration_spn import SPNConfig
from tercet.modeling.spn.spn_layers import (
    AdditivePointers,
    DotPointers,
    EntityHead,
    QuerySeeder,
    span_type_logits,
)
from tercet.modeling.spn.spn_loss import at_a_candidate, entity_loss, seed_loss, set_loss

# The most, in logits, that the entity head can hold against an end.
LOWEST_END_BIAS = -24.0
# With `seed_odds`, how far a sure seed's relation starts ahead of "no triple", in logits.
SURE_SEED_LEAD = 2.0


@dataclass
class SPNOutput(ModelOutput):
    loss: Tensor | None = None
    # (batch, queries, relations + 1); the last is "no triple"
    relation_logits: Tensor | None = None
    # (batch, queries, 4, tokens): subject start and end, object start and end
    pointer_logits: Tensor | None = None
    # With the entity head: (batch, tokens, tokens) and (batch, tokens, types, 2)
    span_logits: Tensor | None = None
    type_logits: Tensor | None = None
    # With seeded queries: (batch, queries), the log-score of each seed
    seed_scores: Tensor | None = None
    # With `coreference`: (batch, tokens, size)
    vectors: Tensor | None = None


def best_spans(start_logits: Tensor, end_logits: Tensor) -> tuple[Tensor, Tensor]:
    """The start and end, with start <= end, whose logits have the highest sum."""
    best_so_far, best_start = start_logits.cummax(-1)
    ends = (best_so_far + end_logits).argmax(-1, keepdim=True)
    return best_start.gather(-1, ends)[..., 0], ends[..., 0]


def _average(decoder: Tensor | float, seed: Tensor, arguments: Tensor) -> Tensor:
    """The decoder, the seed and the entity head err differently: average their log-scores."""
    return (decoder + 0.5 * seed + arguments) / 3


def _can_reach_threshold(seed_scores: Tensor, span_logits: Tensor, threshold: float) -> Tensor:
    """`(batch,)`: whether a window's best seed and span would reach `threshold` if the decoder
    were sure of them. The first always counts, so that no batch is empty."""
    best_span = logsigmoid(span_logits.flatten(1).amax(1))
    ceiling = _average(0.0, seed_scores.amax(1), 2 * best_span).exp()
    is_first = torch.arange(ceiling.shape[0], device=ceiling.device) == 0
    return (ceiling >= 0.999 * threshold) | is_first  # The margin is for rounding.


class SPNForTripleExtraction(TripleModel):
    """Predicts a window's triples all at once, one for each query of a transformer decoder."""

    config_class = SPNConfig
    shape_limit = "more triples in one window than SPN has queries"
    _no_split_modules: Any = [  # noqa: RUF012
        *("QuerySeeder", "TransformerDecoderLayer", "EntityHead"),
        *("DotPointers", "AdditivePointers"),
    ]

    def __init__(self, config: SPNConfig) -> None:
        super().__init__(config)
        hidden, size = config.encoder_config.hidden_size, config.decoder_size
        relations = len(config.relations)
        seeded = config.queries == "seeded"
        self.seeder = QuerySeeder(hidden, size, relations) if seeded else None
        self.queries = None if seeded else nn.Embedding(config.num_queries, size)
        self.query_norm = nn.LayerNorm(size) if config.query_norm and not seeded else None
        projected = size != hidden and config.decoder_layers > 0
        self.memory = nn.Linear(hidden, size) if projected else nn.Identity()
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(
                size,
                config.decoder_heads,
                config.decoder_ffn_size,
                config.head_dropout,
                activation="gelu",
                batch_first=True,
            )
            for _ in range(config.decoder_layers)
        )
        self.relation_head = nn.Linear(size, relations + 1)
        self.pointers = (DotPointers if config.pointers == "dot" else AdditivePointers)(
            size, hidden
        )
        types = len(config.entity_types) + 1
        self.entity_head = EntityHead(hidden, types) if config.entity_head else None
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_shapes: Tensor | None = None,
        entity_labels: Tensor | None = None,
        triple_labels: Tensor | None = None,
        token_type_ids: Tensor | None = None,  # Tokenizers give it; a window is one segment.
        entity_clusters: Tensor | None = None,
        threshold: float | None = None,
    ) -> SPNOutput:
        """With a `threshold`, the output serves only to `decode` at that threshold: the decoder
        then skips the windows in which no triple can reach it."""
        states, mask, is_text = self.encode(input_ids, attention_mask, token_shapes)
        vectors = None if self.coreference is None else self.coreference(states)
        span_logits: Any = None
        type_logits: Any = None
        seeds: Any = None
        seed_scores: Any = None
        if self.entity_head is not None:
            span_logits, type_logits = self.entity_head(states, is_text)
        if self.seeder is not None:
            role_logits, link_logits = self.seeder.score(states, is_text)
            gold = triple_labels if self.training else None
            seeds, seed_scores = self.seeder.propose(
                role_logits, link_logits, self.config.num_queries, gold
            )

        inputs = [states, mask, is_text, span_logits, seeds, seed_scores]
        if threshold is None or seed_scores is None or triple_labels is not None:
            relation_logits, pointer_logits = self._answer(*inputs)
        else:
            reachable = _can_reach_threshold(seed_scores, span_logits, threshold)
            chosen = reachable.nonzero()[:, 0]
            answers = self._answer(*(table[chosen] for table in inputs))
            # Each other window borrows an answer, which cannot lift it to the threshold either.
            rows = reachable.long().cumsum(0) - 1
            relation_logits, pointer_logits = (logits[rows] for logits in answers)

        loss = None
        if triple_labels is not None:
            of_clusters = self.config.coreference
            excused = at_a_candidate(seeds, triple_labels) if of_clusters and self.seeder else None
            loss = set_loss(
                relation_logits,
                pointer_logits,
                triple_labels,
                self.config.none_weight,
                in_order=self.config.matching == "fixed",
                mean=self.config.set_loss == "mean",
                excused=excused,
            )
            if self.entity_head is not None and entity_labels is not None:
                loss = loss + entity_loss(span_logits, type_logits, entity_labels)
            if self.seeder is not None:
                loss = loss + seed_loss(
                    role_logits, link_logits, triple_labels, is_text, of_clusters
                )
            if vectors is not None and entity_labels is not None and entity_clusters is not None:
                loss = loss + coreference_loss(vectors, entity_labels, entity_clusters)
            loss = loss.mean()
        return SPNOutput(
            loss, relation_logits, pointer_logits, span_logits, type_logits, seed_scores, vectors
        )

    def _answer(
        self,
        states: Tensor,
        mask: Tensor,
        is_text: Tensor,
        span_logits: Tensor,
        seeds: Tensor,
        seed_scores: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The relation and pointer logits of each query. Learned queries need no last three."""
        unseeded = None
        if self.seeder is not None:
            queries = self.seeder(states, span_logits, seeds)
            # A tiny text has fewer pairs of tokens than queries; the rest must not be heard.
            unseeded = seed_scores < IMPOSSIBLE / 2
            unseeded[:, 0] = False
        elif self.queries is not None:
            queries = self.queries.weight.expand(states.shape[0], -1, -1)
            if self.query_norm is not None:
                queries = self.dropout(self.query_norm(queries))

        memory = self.memory(states)
        for layer in self.decoder:
            queries = layer(
                queries, memory, tgt_key_padding_mask=unseeded, memory_key_padding_mask=~mask
            )
        relation_logits = self.relation_head(queries).float()
        pointer_logits = self.pointers(queries, states).float()
        if unseeded is not None:
            relation_logits = relation_logits + self._relation_bias(seeds, seed_scores, unseeded)
            pointer_logits = pointer_logits + self._pointer_bias(seeds, span_logits)
        return relation_logits, pointer_logits.masked_fill(~is_text[:, None, None], IMPOSSIBLE)

    def _relation_bias(self, seeds: Tensor, seed_scores: Tensor, unseeded: Tensor) -> Tensor:
        strength = float(self.config.seed_bias)
        bias = strength * one_hot(seeds[..., 2], len(self.config.relations) + 1)
        if self.config.seed_odds:
            # The decoder only corrects the seed, and the set loss teaches the seed too.
            bias[..., -1] = strength - SURE_SEED_LEAD - seed_scores
        else:  # "No triple" starts just ahead.
            bias[..., -1] = strength * 9 / 8 - IMPOSSIBLE * unseeded
        return bias

    def _pointer_bias(self, seeds: Tensor, span_logits: Tensor) -> Tensor:
        """Starts lean to the seed, and ends to where the entity head ends such a span."""
        biases = []
        positions = torch.arange(span_logits.shape[1], device=seeds.device)
        for starts in (seeds[..., 0], seeds[..., 1]):
            at_seed = float(self.config.seed_bias) * (starts[..., None] == positions)
            biases += [at_seed, take(span_logits, starts).clamp(min=LOWEST_END_BIAS)]
        return torch.stack(biases, dim=2)

    def decode(self, output: Any, threshold: float) -> Decoded:
        log_scores, relations = output.relation_logits.log_softmax(-1)[..., :-1].max(-1)
        pointers = output.pointer_logits
        starts, ends = best_spans(pointers[:, :, 0::2], pointers[:, :, 1::2])  # (batch, queries, 2)
        windows = torch.arange(starts.shape[0], device=starts.device)
        windows = windows[:, None, None].expand_as(starts)
        types = torch.zeros_like(starts)
        entities = starts.new_zeros((0, 4))
        if output.span_logits is not None:
            types = span_type_logits(output.type_logits, windows, starts, ends).argmax(-1)
            spans = (output.span_logits > 0).nonzero()
            kinds = span_type_logits(output.type_logits, *spans.unbind(1)).argmax(-1, keepdim=True)
            entities = torch.cat([spans, kinds], dim=1)
        if output.seed_scores is not None:
            arguments = logsigmoid(output.span_logits[windows, starts, ends]).sum(-1)
            log_scores = _average(log_scores, output.seed_scores, arguments)
        arguments = torch.stack([starts, ends, types], dim=-1).flatten(2)
        triples = torch.cat([windows[..., :1], arguments, relations[..., None]], dim=-1)
        scores = self.doubted(triples, log_scores.exp())
        keep = (scores >= threshold) & (scores > 0)
        if self.config.drop_none:
            keep = keep & (output.relation_logits.argmax(-1) < len(self.config.relations))
        return Decoded(entities, triples[keep], scores[keep], output.vectors)

    @classmethod
    def holds(
        cls, config: SPNConfig, entity_labels: Tensor, triple_labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        facts = triple_labels[..., FACT]
        return entity_labels[..., START] >= 0, (facts >= 0) & (facts < config.num_queries)

    def label_rows(self) -> dict[str, Sequence[Hashable]]:
        relations = self.config.relations
        return {
            "relation_head": [*relations, None],
            "seeder.roles": relations,
            "seeder.relations": relations,
            "entity_head.types": [None, *self.config.entity_types],
        }
