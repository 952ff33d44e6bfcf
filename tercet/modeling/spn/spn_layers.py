"""SPN's pointers, its entity head and the seeding of its queries."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from tercet.core.tables import FACT, OBJECT_START, RELATION, SUBJECT_START
from tercet.modeling.layers import IMPOSSIBLE, DistanceEmbedding, PriorLinear, mark, take

PRODUCT_SIZE = 64


class DotPointers(nn.Module):
    def __init__(self, query_size: int, token_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_size, 4 * PRODUCT_SIZE)
        self.key = nn.Linear(token_size, 4 * PRODUCT_SIZE)

    def forward(self, queries: Tensor, states: Tensor) -> Tensor:
        """Logits `(batch, queries, 4, tokens)`."""
        query = self.query(queries).unflatten(-1, (4, -1))
        key = self.key(states).unflatten(-1, (4, -1))
        return torch.einsum("bqpd,btpd->bqpt", query, key) * PRODUCT_SIZE**-0.5


class AdditivePointers(nn.Module):
    """The paper's `v · tanh(W h + W' H)`, four times."""

    def __init__(self, query_size: int, token_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_size, 4 * query_size)
        self.key = nn.Linear(token_size, 4 * query_size, bias=False)
        self.vectors = nn.Linear(query_size, 4, bias=False)

    def forward(self, queries: Tensor, states: Tensor) -> Tensor:
        hidden = torch.tanh(self.query(queries)[:, :, None] + self.key(states)[:, None])
        return torch.einsum("bqtpd,pd->bqpt", hidden.unflatten(-1, (4, -1)), self.vectors.weight)


class TokenPairScorer(nn.Module):
    """One logit for each ordered pair of tokens: a term for each, and a product that knows their
    distance through rotary positions."""

    def __init__(self, token_size: int) -> None:
        super().__init__()
        self.product = nn.Linear(token_size, 2 * PRODUCT_SIZE)
        self.single = PriorLinear(token_size, 2, prior=-2.5)

    def forward(self, states: Tensor, allowed: Tensor) -> Tensor:
        half = PRODUCT_SIZE // 2
        rates = 1000.0 ** (-torch.arange(half, device=states.device) / half)
        angles = torch.arange(states.shape[1], device=states.device)[:, None, None] * rates
        cos, sin = angles.cos(), angles.sin()
        real, imaginary = self.product(states).float().unflatten(-1, (2, 2, half)).unbind(-2)
        turned = torch.cat([real * cos - imaginary * sin, real * sin + imaginary * cos], dim=-1)
        first, second = turned.unbind(2)
        single = self.single(states).float()
        logits = first @ second.mT * PRODUCT_SIZE**-0.5 + single[..., :1] + single[..., 1:].mT
        return logits.masked_fill(~allowed, IMPOSSIBLE)


class EntityHead(nn.Module):
    """Scores every span, nested ones too, and types a span by its first and last tokens."""

    def __init__(self, token_size: int, num_types: int) -> None:
        super().__init__()
        self.spans = TokenPairScorer(token_size)
        self.types = nn.Linear(token_size, 2 * num_types)

    def forward(self, states: Tensor, is_text: Tensor) -> tuple[Tensor, Tensor]:
        """Span logits `(batch, tokens, tokens)` and type logits `(batch, tokens, types, 2)`."""
        allowed = (is_text[:, :, None] & is_text[:, None]).triu()
        return self.spans(states, allowed), self.types(states).float().unflatten(-1, (-1, 2))


def span_type_logits(type_logits: Tensor, windows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    return type_logits[..., 0][windows, starts] + type_logits[..., 1][windows, ends]


class QuerySeeder(nn.Module):
    """Proposes the likeliest (subject start, object start, relation) and makes a query of each.

    A proposal's score is that of a link between the two tokens and of each token's role.
    """

    def __init__(self, token_size: int, query_size: int, num_relations: int) -> None:
        super().__init__()
        self.roles = PriorLinear(token_size, 4 * num_relations, prior=-6.0)
        self.links = TokenPairScorer(token_size)
        self.arguments = nn.Linear(4 * token_size, query_size)
        self.relations = nn.Embedding(num_relations, query_size)
        self.distances = DistanceEmbedding(query_size)
        self.norm = nn.LayerNorm(query_size)

    def score(self, states: Tensor, is_text: Tensor) -> tuple[Tensor, Tensor]:
        """Role logits `(batch, tokens, relations, 4)` and link logits `(batch, tokens, tokens)`."""
        roles = self.roles(states).float().unflatten(-1, (-1, 4))
        return roles, self.links(states, is_text[:, :, None] & is_text[:, None])

    @staticmethod
    def propose(
        role_logits: Tensor, link_logits: Tensor, count: int, gold: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Seeds `(batch, count, 3)` and their log-scores. In training, `gold` comes first, so
        that the decoder has right seeds to learn from before the proposals are any good."""
        _, tokens, relations, _ = role_logits.shape
        as_subject = logsigmoid(role_logits[..., SUBJECT_START])
        as_object = logsigmoid(role_logits[..., OBJECT_START])
        links = logsigmoid(link_logits)
        ranking = (links + as_subject.amax(-1)[..., None] + as_object.amax(-1)[:, None]).flatten(1)
        if gold is not None:
            first_candidate = gold[..., FACT] > gold[..., FACT].roll(1, 1)
            first_candidate[:, 0] = gold[:, 0, FACT] >= 0
            gold_pairs = gold[..., SUBJECT_START] * tokens + gold[..., OBJECT_START]
            ranking = ranking - IMPOSSIBLE * mark((tokens * tokens,), first_candidate, gold_pairs)
        pairs = _best(ranking, count)
        subjects, objects = pairs // tokens, pairs % tokens

        scores = links.flatten(1).gather(1, pairs)[..., None]
        ranking = scores = scores + take(as_subject, subjects) + take(as_object, objects)
        if gold is not None:
            same_pair = (pairs[:, :, None] == gold_pairs[:, None]) & first_candidate[:, None]
            labels = nn.functional.one_hot(gold[..., RELATION].clamp(min=0), relations)
            ranking = ranking - IMPOSSIBLE * (same_pair.float() @ labels.float()).float()
        best = _best(ranking.flatten(1), count)
        pair = best // relations
        seeds = torch.stack(
            [subjects.gather(1, pair), objects.gather(1, pair), best % relations], 2
        )
        return seeds, scores.flatten(1).gather(1, best)

    def forward(self, states: Tensor, span_logits: Tensor, seeds: Tensor) -> Tensor:
        subjects, objects, relations = seeds.unbind(-1)
        parts = []
        for starts in (subjects, objects):
            likely_ends = take(span_logits.detach(), starts).softmax(-1).to(states.dtype)
            parts += [take(states, starts), likely_ends @ states]
        queries = self.arguments(torch.cat(parts, dim=-1)) + self.distances(objects - subjects)
        return self.norm(queries + 0.3 * self.relations(relations))


def _best(scores: Tensor, count: int) -> Tensor:
    """The positions of the `count` highest scores; a shorter row is filled out as impossible."""
    available = scores.shape[1]
    padded = nn.functional.pad(scores, (0, count), value=-torch.inf)
    return padded.topk(count).indices.clamp(max=available - 1)
