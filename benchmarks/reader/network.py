"""The reader's network: an encoder over the words, and pointers from each claim to measures and rows.

A pointer never learns a table. It learns which words to attend to, and follows their matches into any table.
"""

import torch
from torch import nn

from benchmarks.reader import base
from groundrule.grader.candidates.templates import templates
from groundrule.grader.candidates.units import FACTORS
from groundrule.grader.readers.learned import vectors
from groundrule.grader.readers.learned.stages import WAYS_OUT

WIDTH, HIDDEN, POINTER_HEADS, DROPOUT = 192, 128, 6, 0.1
_LAYERS, _HEADS, _POSITIONS = 6, 12, 512
_STRUCTURES, _DISTANCES, _BETWEENS = 9, 17, 96
_CELL, _HEADER, _QUESTION = 4, 3, 5


def structure_of(own, every):
    """How each word stands to some words in the document's structure."""
    one, other = own[:, :, None], every[:, None]
    sentence, line, clause, column = (one[..., n] == other[..., n] for n in range(4))
    kind, structure = other[..., 4], (other[..., 10] < one[..., 10]).long()
    for code, holds in enumerate(
        (
            one[..., 0] - other[..., 0] == 1,
            one[..., 9] == other[..., 1],
            (kind == _HEADER) & column & (one[..., 4] == _CELL),
            line & ((kind == _CELL) | (kind == 2)),
            kind == _QUESTION,
            sentence,
            sentence & clause,
        ),
        2,
    ):
        structure = torch.where(holds, code, structure)
    return structure


def relations(own, every):
    """How each word stands to some words: in structure, in distance, and by what lies between."""
    one, other = own[:, :, None], every[:, None]
    gap, sentence = other[..., 10] - one[..., 10], one[..., 0] == other[..., 0]
    distance = sum((gap.abs() > edge).long() for edge in (0, 1, 2, 3, 5, 8, 14, 28)) * gap.sign() + 8
    figures, names = ((one[..., n] - other[..., n]).abs() for n in (5, 6))
    in_step = (one[..., 7] == other[..., 8]).long()
    between = (
        ((figures.clamp(max=3) * 3 + names.clamp(max=2)) * 2 + (gap > 0).long()) * 2 + sentence.long()
    ) * 2 + in_step
    return structure_of(own, every), distance, between, gap, figures, names


def _pretrained(kind, *names):
    """A layer of the base model. Several are joined into one."""
    weight, bias = (
        torch.cat([torch.tensor(base.weights()[f"{name}.{part}"]) for name in names]) for part in ("weight", "bias")
    )
    layer = kind(*reversed(weight.shape))
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


class Layer(nn.Module):
    def __init__(self, name):
        super().__init__()
        self.mix = _pretrained(nn.Linear, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.out, self.widen, self.narrow = (
            _pretrained(nn.Linear, f"{name}.{part}.dense") for part in ("attention.output", "intermediate", "output")
        )
        self.first_norm, self.norm = (
            _pretrained(nn.LayerNorm, f"{name}.{part}.LayerNorm") for part in ("attention.output", "output")
        )
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, pieces, bias):
        queries, keys, values = (_heads(part, _HEADS) for part in self.mix(pieces).chunk(3, -1))
        weights = (queries * (vectors.WIDTH / _HEADS) ** -0.5 @ keys.transpose(-1, -2) + bias).softmax(-1)
        pieces = self.first_norm(pieces + self.out((weights @ values).transpose(1, 2).flatten(2)))
        return self.norm(pieces + self.drop(self.narrow(nn.functional.gelu(self.widen(pieces)))))


class Encoder(nn.Module):
    """MiniLM, told besides what code knows of each word and measure, and which of them match."""

    def __init__(self, sizes):
        super().__init__()
        positions, segments = (
            base.weights()[f"embeddings.{of}_embeddings.weight"] for of in ("position", "token_type")
        )
        self.register_buffer("positions", torch.tensor(positions + segments[0]))
        self.first_norm = _pretrained(nn.LayerNorm, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(f"encoder.layer.{n}") for n in range(_LAYERS))
        self.word_traits, self.measure_traits = (
            nn.Linear(sizes[name], vectors.WIDTH) for name in ("word_traits", "measure_traits")
        )
        self.by_structure = nn.Linear(_STRUCTURES, _HEADS, bias=False)
        self.by_match = nn.Linear(sizes["name_matches"], _HEADS, bias=False)
        for added in (self.word_traits, self.measure_traits, self.by_structure, self.by_match):
            for weights in added.parameters():
                nn.init.zeros_(weights)
        self.words, self.measures = (nn.Linear(2 * vectors.WIDTH, WIDTH) for _ in range(2))
        self.norm, self.tags = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3)

    def forward(
        self, piece_vectors, word_of_piece, measure_of_piece, word_traits, measure_traits, name_matches, places
    ):
        of_words, of_measures = (
            (owners[..., None] == torch.arange(traits.shape[1])).float()
            for owners, traits in ((word_of_piece, word_traits), (measure_of_piece, measure_traits))
        )
        positions = self.positions[torch.arange(piece_vectors.shape[1]).clamp(max=_POSITIONS - 1)]
        traits = of_words @ self.word_traits(word_traits) + of_measures @ self.measure_traits(measure_traits)
        pieces = (self.first_norm(piece_vectors + positions) + traits).to(traits.dtype)
        structure = (structure_of(places, places)[..., None] == torch.arange(_STRUCTURES)).float()
        of_words_by_head = of_words[:, None]
        among_words = of_words_by_head @ self.by_structure(structure).permute(0, 3, 1, 2)
        across = (
            of_words_by_head @ self.by_match(name_matches).permute(0, 3, 1, 2) @ of_measures[:, None].transpose(-1, -2)
        )
        bias = (among_words @ of_words_by_head.transpose(-1, -2) + across + across.transpose(-1, -2)) * 4
        bias = bias - (1e4 * (word_of_piece < -1)[:, None, None]).to(bias.dtype)
        states = []
        for layer in self.layers:
            states.append(pieces := layer(pieces, bias))
        # The last layers were trained to sum a sentence up, so a middle one keeps more of each word.
        pieces = torch.cat([states[_LAYERS // 2 - 1], pieces], -1)
        words, measures = (
            self.norm(
                narrow(
                    owners.transpose(-1, -2) @ pieces / owners.sum(1).clamp(min=1)[..., None].to(pieces.dtype)
                ).float()
            )
            for narrow, owners in ((self.words, of_words), (self.measures, of_measures))
        )
        return words, measures, self.tags(words).float()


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
        self.deep, self.rivals = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, HIDDEN, bias=False)

    def forward(self, claims, words, related, kernels, hidden, matches, traits, is_real):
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
        # A weak match counts for more where nothing matches better.
        best = (state * is_real[:, None, :, None]).amax(2)
        return state + (self.deep(state) + self.rivals(best)[:, :, None]).relu(), best


class Pointers(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.count, self.factors = len(templates()), len(FACTORS) + 1
        self.pair_sizes = sizes["measure_pairs"], sizes["set_pairs"], self.factors
        self.likeness = nn.Linear(WIDTH, 2 * 32)
        self.measures = Pointer(sizes["measure_matches"] + 2, sizes["measure_traits"] + WIDTH)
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

    def forward(self, words, names, places, anchors, measure_traits, measure_matches, set_traits, set_matches):
        claims = words.gather(1, anchors[..., None].expand(-1, -1, WIDTH))
        own = places.gather(1, anchors[..., None].expand(-1, -1, places.shape[-1]))
        *related, gap, figures_between, names_between = relations(own, places)
        # A claim's own word is hidden from it, and with that whether its figure agrees.
        hidden = (gap == 0) | (places[:, None, :, 0] == 0)
        kernels = _kernels(related[0], gap, figures_between, names_between) * ~hidden[:, None]
        described = torch.cat([measure_traits, self.drop(names) / 2], -1)
        likeness = (
            _heads(self.likeness(words), 2) @ _heads(self.likeness(names), 2).transpose(-1, -2) / 6 - 2
        ).sigmoid()
        measure_matches = torch.cat([likeness.permute(0, 2, 3, 1), measure_matches], -1)
        seen = claims, words, related, kernels, hidden
        measures, best_measure = self.measures(*seen, measure_matches, described, measure_traits.abs().sum(-1) > 0)
        sets, best_set = self.sets(*seen, set_matches, set_traits, set_traits.abs().sum(-1) > 0)
        whole = torch.cat([claims, self.context(torch.cat([claims, best_measure, best_set], -1))], -1)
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
