"""The Synchronous Dual Network with cross-type attention of Wu and Shi (EMNLP 2021)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from tercet.core.tables import Decoded
from tercet.modeling.base_model import TripleModel
from tercet.modeling.coreference import coreference_loss
from tercet.modeling.sdn.configuration_sdn import SDNConfig
from tercet.modeling.sdn.sdn_layers import PairHead, TypeAttentionLSTM, run_together
from tercet.modeling.sdn.sdn_loss import (
    TripleTargets,
    entity_token_weights,
    pair_loss,
    role_loss,
    token_loss,
)
from tercet.modeling.sdn.sdn_tags import best_tags, entities_of, flatten_entities, tags_of

# Token pairs scored at once in decoding, which bounds its memory.
PAIRS_AT_ONCE = 8192
# More entities than any batch has, so that one number can name a pair of them.
ROW_LIMIT = 2**31
# Nearly every role bit is 0. Factored cells start from that and need not learn it.
ROLE_PRIOR = -5.0


@dataclass
class SDNOutput(ModelOutput):
    loss: Tensor | None = None
    # (batch, tokens, tags)
    tag_logits: Tensor | None = None
    # (batch, tokens, 2 * pair_size): each token's share of the pair head, as subject and object
    pair_halves: Tensor | None = None
    # (batch, tokens): the masks of real tokens and of text tokens
    mask: Tensor | None = None
    is_text: Tensor | None = None
    # With `coreference`: (batch, tokens, size)
    vectors: Tensor | None = None


class SDNForRelationExtraction(TripleModel):
    """Tags entities, and scores the relations between their tokens."""

    config_class = SDNConfig
    shape_limit = "an entity overlaps another, and SDN's tags hold only one"
    _no_split_modules: Any = ["TypeAttentionLSTM", "PairHead"]  # noqa: RUF012

    def __init__(self, config: SDNConfig) -> None:
        super().__init__(config)
        hidden, size = config.encoder_config.hidden_size, config.lstm_size
        types, relations = len(config.entity_types) + 1, len(config.relations)
        factored = config.type_cells == "factored"
        self.entity_lstm = TypeAttentionLSTM(hidden, size, 1 + types, factored)
        self.relation_lstm = TypeAttentionLSTM(hidden, size, 1 + 2 * relations, factored)
        joint = 4 * size + hidden * config.encoder_skip
        self.tagger = nn.Linear(joint, 1 + 4 * types)
        self.pair_head = PairHead(joint, config.pair_size, relations, config.pair_distance)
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
        threshold: float | None = None,  # It saves nothing here: `decode` scores the pairs.
    ) -> SDNOutput:
        config = self.config
        states, mask, is_text = self.encode(input_ids, attention_mask, token_shapes)
        vectors = None if self.coreference is None else self.coreference(states)
        if config.type_cells == "factored":
            entity, relation = run_together([self.entity_lstm, self.relation_lstm], states, mask)
        else:
            entity, relation = self.entity_lstm(states, mask), self.relation_lstm(states, mask)
        parts = [entity.hidden, relation.hidden]
        if config.cross_type_attention:
            parts[0] = parts[0] + self.relation_lstm.cells.attend(entity.hidden, relation.cells)
            parts[1] = parts[1] + self.entity_lstm.cells.attend(relation.hidden, entity.cells)
        joint = self.dropout(torch.cat([*parts[0], *parts[1]], dim=-1))
        if config.encoder_skip:
            joint = torch.cat([joint, states], dim=-1)
        tag_logits, halves = self.tagger(joint).float(), self.pair_head.halves(joint)
        if entity_labels is None or triple_labels is None:
            return SDNOutput(None, tag_logits, halves, mask, is_text, vectors)

        tokens = states.shape[1]
        kept, held = flatten_entities(entity_labels, triple_labels)
        tags = tags_of(entity_labels, kept, tokens)
        targets = TripleTargets(triple_labels, held, tokens, len(config.relations))
        if config.coreference:
            targets.weigh_candidates(self.pair_head, halves)
        if config.pair_tokens == "entities":
            guessed = (tag_logits.argmax(-1) > 0) & is_text
            weights = entity_token_weights(entity_labels, kept, guessed)
        elif config.scale_pair_loss:
            weights = is_text * is_text.sum(1, keepdim=True).clamp(min=1) ** -0.25
        else:
            weights = is_text.float()
        role_logits = relation.logits + ROLE_PRIOR * (config.type_cells == "factored")
        loss = (
            token_loss(tag_logits, tags, is_text)
            + config.pair_loss * pair_loss(self.pair_head, halves, targets, weights)
            + config.entity_type_loss * token_loss(entity.logits, (tags + 3) // 4, is_text)
            + config.relation_type_loss * role_loss(role_logits, targets, is_text)
        )
        if config.l2_loss:
            loss = loss + config.l2_loss * self._squared_head_weights()
        if vectors is not None and entity_clusters is not None:
            loss = loss + coreference_loss(vectors, entity_labels, entity_clusters)
        return SDNOutput(loss.mean(), tag_logits, halves, mask, is_text, vectors)

    def _squared_head_weights(self) -> Tensor:
        heads = (self.get_submodule(name) for name in self.head_names())
        return torch.stack([w.square().sum() for head in heads for w in head.parameters()]).sum()

    def decode(self, output: Any, threshold: float) -> Decoded:
        log_probs = output.tag_logits.log_softmax(-1)
        tags = best_tags(log_probs, output.is_text, output.mask)
        entities, rows = entities_of(tags)
        inside = (rows >= 0) & output.is_text

        # The mean probability over each pair of entities, from their pairs of tokens alone.
        windows, subjects, objects = (inside[:, :, None] & inside[:, None]).nonzero(as_tuple=True)
        keys = rows[windows, subjects] * ROW_LIMIT + rows[windows, objects]
        keys, slots, counts = keys.unique(return_inverse=True, return_counts=True)
        scores = log_probs.new_zeros(keys.shape[0], len(self.config.relations))
        # An exported graph runs small batches, and cannot hold a loop of unknown length.
        parts = [slice(None)]
        if not torch.jit.is_tracing():
            parts = [slice(i, i + PAIRS_AT_ONCE) for i in range(0, len(slots), PAIRS_AT_ONCE)]
        for part in parts:
            logits = self.pair_head(
                output.pair_halves, windows[part], subjects[part], objects[part]
            )
            scores.scatter_add_(0, slots[part, None].expand_as(logits), logits.sigmoid())
        scores /= counts[:, None]
        subject_rows, object_rows = keys // ROW_LIMIT, keys % ROW_LIMIT
        if self.config.entity_confidence:
            chosen = log_probs.gather(-1, tags[..., None])[..., 0].exp()
            weakest = scores.new_ones(entities.shape[0])
            weakest.scatter_reduce_(0, rows[inside], chosen[inside], "amin")
            scores *= (weakest[subject_rows] * weakest[object_rows]).sqrt()[:, None]

        pairs, relations = (scores >= threshold).nonzero(as_tuple=True)
        columns = (
            entities[subject_rows[pairs]],
            entities[object_rows[pairs], 1:],
            relations[:, None],
        )
        triples = torch.cat(columns, dim=1)
        scores = self.doubted(triples, scores[pairs, relations])
        keep = scores >= threshold
        return Decoded(entities, triples[keep], scores[keep], output.vectors)

    @classmethod
    def holds(
        cls, config: SDNConfig, entity_labels: Tensor, triple_labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        return flatten_entities(entity_labels, triple_labels)

    def label_rows(self) -> dict[str, Sequence[Hashable]]:
        types, relations = [None, *self.config.entity_types], self.config.relations
        entity_cells = [(), *types]
        relation_cells = [(), *((name, role) for name in relations for role in range(2))]
        cells = "cells" if self.config.type_cells == "factored" else "cell_gates"
        return {
            f"entity_lstm.{cells}": entity_cells,
            f"relation_lstm.{cells}": relation_cells,
            "tagger": [(), *((name, part) for name in types for part in range(4))],
            "pair_head.relations": relations,
        }
