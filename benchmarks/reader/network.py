"""The reader's network: an encoder over the words, and pointers from each claim to measures and rows.

A pointer never learns a table. It learns which words to attend to, and follows their matches into any table.
"""

import torch
from torch import nn

from groundrule.grader.candidates.templates import templates
from groundrule.grader.candidates.units import FACTORS
from groundrule.grader.readers.learned.features import WORD_BUCKETS
from groundrule.grader.readers.learned.stages import WAYS_OUT

WIDTH, HIDDEN, HEADS, POINTER_HEADS, DROPOUT = 128, 96, 4, 6, 0.25
_STRUCTURES, _DISTANCES, _BETWEENS = 9, 17, 96
_CELL, _HEADER, _QUESTION = 4, 3, 5


def relations(own, every):
    """How each word stands to some words: in the document's structure, in distance, and by what lies between."""
    one, other = own[:, :, None], every[:, None]
    sentence, line, clause, column = (one[..., n] == other[..., n] for n in range(4))
    kind, gap = other[..., 4], other[..., 10] - one[..., 10]
    structure = torch.zeros_like(gap)
    for code, holds in enumerate(
        (
            gap < 0,
            one[..., 0] - other[..., 0] == 1,
            one[..., 9] == other[..., 1],
            (kind == _HEADER) & column & (one[..., 4] == _CELL),
            line & ((kind == _CELL) | (kind == 2)),
            kind == _QUESTION,
            sentence,
            sentence & clause,
        ),
        1,
    ):
        structure = torch.where(holds, code, structure)
    distance = sum((gap.abs() > edge).long() for edge in (0, 1, 2, 3, 5, 8, 14, 28)) * gap.sign() + 8
    figures, names = ((one[..., n] - other[..., n]).abs() for n in (5, 6))
    in_step = (one[..., 7] == other[..., 8]).long()
    between = (
        ((figures.clamp(max=3) * 3 + names.clamp(max=2)) * 2 + (gap > 0).long()) * 2 + sentence.long()
    ) * 2 + in_step
    return structure, distance, between, gap, figures, names


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.mix, self.out = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, words, bias):
        queries, keys, values = (_heads(part, HEADS) for part in self.mix(self.norm(words)).chunk(3, -1))
        weights = (queries @ keys.transpose(-1, -2) / (WIDTH / HEADS) ** 0.5 + bias).softmax(-1)
        words = words + self.drop(self.out((weights @ values).transpose(1, 2).flatten(2)))
        return words + self.drop(self.feed(words))


class Encoder(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.words = nn.Embedding(WORD_BUCKETS, 24)
        nn.init.normal_(self.words.weight, std=0.05)
        self.start = nn.Linear(24 + sizes["word_vectors"] + sizes["word_traits"], WIDTH)
        self.onward, self.backward = (nn.GRU(WIDTH, WIDTH // 2, batch_first=True) for _ in range(2))
        self.bias = nn.Embedding(_STRUCTURES * _DISTANCES, HEADS)
        with torch.no_grad():
            nearness = -(torch.arange(_DISTANCES) - 8.0).abs()[None, :, None] * torch.tensor([0.8, 0.4, 0.1, 0.0])
            self.bias.weight.copy_(
                (nearness + torch.tensor([0, 0, 1, 1, 3, 2, 1, 2, 3.0])[:, None, None]).flatten(0, 1) / 3
            )
        self.layers = nn.ModuleList([Attention(), Attention()])
        self.first_norm, self.norm, self.drop = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH), nn.Dropout(DROPOUT)
        self.tags = nn.Linear(WIDTH, 3)

    def forward(self, word_ids, word_vectors, word_traits, places):
        words = self.start(torch.cat([self.words(word_ids) * 3, word_vectors * 4, word_traits], -1))
        words = self.drop(self.first_norm(words))
        is_word = places[..., 0] > 0
        # Each window is turned round within its own length, so that padding stays at the end.
        turned = (is_word.sum(1, keepdim=True) - 1 - places[..., 10]).clamp(min=0)[..., None].expand(-1, -1, WIDTH)
        backward = self.backward(words.gather(1, turned))[0].gather(1, turned[..., : WIDTH // 2])
        words = words + self.drop(torch.cat([self.onward(words)[0], backward], -1) * 3)
        structure, distance, *_ = relations(places, places)
        bias = self.bias(structure * _DISTANCES + distance).permute(0, 3, 1, 2) * 3 - 1e4 * ~is_word[:, None, None]
        for layer in self.layers:
            words = layer(words, bias)
        words = self.norm(words)
        return words, self.tags(words)


class Pointer(nn.Module):
    """Gives each claim a hidden state for each item: a measure, or a set of rows."""

    KERNELS = 10

    def __init__(self, matches, traits):
        super().__init__()
        self.queries, self.keys = nn.Linear(WIDTH, POINTER_HEADS * 24), nn.Linear(WIDTH, POINTER_HEADS * 24)
        self.by_place, self.by_between = (
            nn.Embedding(_STRUCTURES * _DISTANCES, POINTER_HEADS),
            nn.Embedding(_BETWEENS, POINTER_HEADS),
        )
        with torch.no_grad():
            self.by_between.weight.zero_()
            gap = torch.arange(_DISTANCES) - 8.0
            side = -gap.abs()[:, None] * 0.25 + gap.sign()[:, None] * torch.tensor([-1, -1, 1, 1, 0, 0.0])
            self.by_place.weight.copy_(
                (side + torch.tensor([0, 0, 1, 1, 3, 3, 1, 2, 3.0])[:, None, None]).flatten(0, 1) / 3
            )
        self.pooled = nn.Linear((POINTER_HEADS + self.KERNELS) * matches, HIDDEN)
        self.traits, self.claim = nn.Linear(traits, 2 * HIDDEN), nn.Linear(WIDTH, 2 * HIDDEN)
        self.deep, self.drop = nn.Linear(HIDDEN, HIDDEN), nn.Dropout(DROPOUT)

    def forward(self, claims, words, related, kernels, hidden, matches, traits):
        structure, distance, between = related
        bias = (self.by_place(structure * _DISTANCES + distance) + self.by_between(between)).permute(0, 3, 1, 2) * 3
        logits = (
            _heads(self.queries(claims), POINTER_HEADS) @ _heads(self.keys(words), POINTER_HEADS).transpose(-1, -2) / 5
        )
        weights = torch.cat([(logits + bias - 1e4 * hidden[:, None]).softmax(-1) * 2, kernels], 1)
        batch, heads, count, length = weights.shape
        pooled = weights.reshape(batch, heads * count, length) @ matches.flatten(2)
        pooled = (
            pooled.reshape(batch, heads, count, -1, matches.shape[-1]).permute(0, 2, 3, 1, 4).flatten(3).clamp(max=2)
        )
        (own, own_gate), (claim, claim_gate) = self.traits(traits).chunk(2, -1), self.claim(claims).chunk(2, -1)
        state = (
            self.pooled(pooled * 2) + own[:, None] + claim[:, :, None] + own_gate[:, None] * claim_gate[:, :, None]
        ).relu()
        return state + self.deep(state).relu()


class Pointers(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.count, self.factors = len(templates()), len(FACTORS) + 1
        self.pair_sizes = sizes["measure_pairs"], sizes["set_pairs"], self.factors
        self.measure_words = nn.Linear(sizes["measure_vectors"], 24)
        self.measures = Pointer(sizes["measure_matches"], sizes["measure_traits"] + 24)
        self.sets = Pointer(sizes["set_matches"], sizes["set_traits"])
        self.context = nn.Sequential(nn.Linear(WIDTH + 2 * HIDDEN, WIDTH), nn.ReLU(), nn.Dropout(DROPOUT))
        self.of_claims = nn.Linear(
            2 * WIDTH, len(WAYS_OUT) + self.count + 2 * sizes["standings"] + sum(self.pair_sizes)
        )
        self.pairs_by_template = nn.Parameter(torch.zeros(self.count, sum(self.pair_sizes)))
        self.pairs_by_both = nn.Sequential(
            nn.Linear(2 * WIDTH, 8), nn.Tanh(), nn.Linear(8, self.count * sum(self.pair_sizes), bias=False)
        )
        self.of_measures = nn.Linear(HIDDEN, 2 * (self.count + 1) + 2 * self.factors)
        self.of_sets = nn.Linear(HIDDEN, 2 * (self.count + 1))
        self.signs_of_claims, self.signs_of_measures = nn.Linear(2 * WIDTH, self.count + 1), nn.Linear(HIDDEN, 1)
        self.drop, self.standings = nn.Dropout(DROPOUT), sizes["standings"]

    def forward(
        self, words, places, anchors, measure_vectors, measure_traits, measure_matches, set_traits, set_matches
    ):
        claims = words.gather(1, anchors[..., None].expand(-1, -1, WIDTH))
        own = places.gather(1, anchors[..., None].expand(-1, -1, places.shape[-1]))
        *related, gap, figures, names = relations(own, places)
        # A claim's own word is hidden from it, and with that whether its figure agrees.
        hidden = (gap == 0) | (places[:, None, :, 0] == 0)
        kernels = _kernels(related[0], gap, figures, names) * ~hidden[:, None]
        described = torch.cat([measure_traits, self.drop(self.measure_words(measure_vectors * 3))], -1)
        measures = self.measures(claims, words, related, kernels, hidden, measure_matches, described)
        sets = self.sets(claims, words, related, kernels, hidden, set_matches, set_traits)
        best = [
            (state * (traits.abs().sum(-1) > 0)[:, None, :, None]).amax(2)
            for state, traits in ((measures, measure_traits), (sets, set_traits))
        ]
        whole = torch.cat([claims, self.context(torch.cat([claims, *best], -1))], -1)
        ways_out, by_claim, first_standing, second_standing, pairs = self.of_claims(whole).split(
            [len(WAYS_OUT), self.count, self.standings, self.standings, sum(self.pair_sizes)], -1
        )
        pairs = (
            pairs[:, :, None]
            + self.pairs_by_template * 5
            + self.pairs_by_both(whole).reshape(whole.shape[0], whole.shape[1], self.count, -1)
        )
        measure_pairs, set_pairs, factors = pairs.split(self.pair_sizes, -1)
        first, second, by_measure, by_both = self.of_measures(measures).split(
            [self.count + 1] * 2 + [self.factors] * 2, -1
        )
        rows, second_rows = self.of_sets(sets).chunk(2, -1)
        return {
            "ways_out": ways_out,
            "templates": _shared(first) + by_claim[:, :, None],
            "second_measures": _shared(second).transpose(2, 3),
            "rows": _shared(rows).transpose(2, 3),
            "second_rows": _shared(second_rows).transpose(2, 3),
            "rows_standing_weights": first_standing,
            "second_rows_standing_weights": second_standing,
            "measure_pair_weights": measure_pairs,
            "set_pair_weights": set_pairs,
            "factors_by_template": factors,
            "factors_by_measure": by_measure,
            "factors_by_both": by_both,
            "signs_by_template": _shared(self.signs_of_claims(whole)),
            "signs_by_measure": self.signs_of_measures(measures)[..., 0],
        }


def _kernels(structure, gap, figures, names):
    """Fixed ways of attending, which need no data to learn."""
    in_sentence, decay, nearest = structure >= 7, (-gap.abs() / 6).exp(), (-names.float()).exp()
    kernels = [
        in_sentence * (gap < 0) * decay,
        in_sentence * (gap > 0) * decay,
        in_sentence * (gap < 0) * (names == 0),
        in_sentence * (gap > 0) * (names <= 1) * (figures == 0),
        (structure == 8) * 0.7,
        in_sentence * 0.5,
        (structure == 5) * 0.7,
        (structure == 4) + (structure == 3) * 0.5,
        (structure == 6) * 0.5,
        ((structure == 1) | (structure == 2)) * nearest,
    ]
    return torch.stack([kernel.float() for kernel in kernels], 1)


def _shared(logits):
    """One logit serves every template, and each template adds its own to it."""
    return logits[..., :1] * 2 + logits[..., 1:]


def _heads(values, count):
    return values.reshape(values.shape[0], values.shape[1], count, -1).transpose(1, 2)
