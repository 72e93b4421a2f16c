"""Fitting the network to labelled examples."""

import random
import time
from collections import Counter

import numpy as np
import torch
from torch import nn

from benchmarks.reader.labels import IGNORED
from benchmarks.reader.network import Encoder, Pointers
from benchmarks.reader.variation import varied
from groundrule.grader.readers.learned.features import constants
from groundrule.grader.readers.learned.network import ENCODER_INPUTS, POINTER_INPUTS
from groundrule.grader.readers.learned.stages import BOTH, COLUMN, ROWS, WAYS_OUT, Stages
from groundrule.grader.readers.learned.vectors import piece_vectors

BATCH = 16
_PADDING = {
    "table_of_measure": -2, "table_of_set": -3, "word_of_set": -1, "word_of_piece": -2, "measure_of_piece": -2,
    "tags": IGNORED,
}  # fmt: skip
_BASE_RATE, _RATE = 1.5e-4, 1.5e-3
_HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)


class Network(nn.Module):
    def __init__(self, example):
        super().__init__()
        sizes = {name: values.shape[-1] for name, values in example.features.items()}
        self.encoder, self.pointers = Encoder(sizes), Pointers(sizes)

    def forward(self, given):
        with torch.autocast("cpu", enabled=_HAS_BFLOAT16):
            words, names, tags = self.encoder(*(given[name] for name in ENCODER_INPUTS))
        given = given | {"words": words, "names": names}
        return tags, self.pointers(*(given[name] for name in POINTER_INPUTS))


def batched(examples, chance=None):
    examples = [varied(each, chance) for each in examples] if chance else examples
    rows = [each.features | {"tags": each.tags} for each in examples]
    given = {}
    for name, first in rows[0].items():
        shape = np.max([row[name].shape for row in rows], 0)
        padded = np.full(
            (len(rows), *shape), _PADDING.get(name, 0), np.float32 if first.dtype.kind == "f" else first.dtype
        )
        for n, row in enumerate(rows):
            padded[(n, *map(slice, row[name].shape))] = row[name]
        given[name] = padded
    given |= constants(given["table_of_measure"].shape[1], given["table_of_set"].shape[1])
    given["piece_vectors"] = piece_vectors(given["pieces"])
    gold = [(b, *pick) for b, each in enumerate(examples) for pick in each.gold]
    ways_out = [(b, *way) for b, each in enumerate(examples) for way in each.ways_out]
    tensors = {name: torch.from_numpy(values) for name, values in given.items()}
    return (
        tensors,
        torch.tensor(gold, dtype=torch.long).reshape(-1, 9),
        torch.tensor(ways_out, dtype=torch.long).reshape(-1, 3),
    )


def likelihoods(network, given, gold, ways_out):
    """The log-probability of each claim's gold meaning, whether each is a figure, and the loss on the words' tags."""
    tags, scores = network(given)
    stages, (b, a, t, m, s, m2, s2, k, sign) = Stages(given, scores), gold.T
    first = torch.cat([scores["ways_out"], stages.template_and_measure().flatten(2)], -1).log_softmax(-1)

    def chosen(logits, choice):
        return logits.log_softmax(-1).gather(1, choice[:, None])[:, 0]

    second = given["second"][t]
    each = first[b, a, len(WAYS_OUT) + m * len(given["second"]) + t] + chosen(stages.rows(b, a, t, m), s)
    each = each + chosen(stages.second_measure(b, a, t, m), m2) * ((second == COLUMN) | (second == BOTH))
    each = each + chosen(stages.second_rows(b, a, t, m2, s), s2) * ((second == ROWS) | (second == BOTH))
    each = (
        each
        + (chosen(stages.factor(b, a, t, m), k) + chosen(stages.sign(b, a, t, m), sign)) * given["is_a_figure"][b, a]
    )
    each = torch.cat([each, first[tuple(ways_out.T)]])
    claims, claim_of = (torch.cat([gold[:, :2], ways_out[:, :2]]) @ torch.tensor([first.shape[1], 1])).unique(
        return_inverse=True
    )
    together = torch.where(claim_of == torch.arange(len(claims))[:, None], each, -1e4).logsumexp(1)
    tagging = nn.functional.cross_entropy(tags.flatten(0, 1), given["tags"].flatten(), reduction="sum")
    return together.clamp(min=-40), given["is_a_figure"].flatten()[claims], tagging


def batches(examples, shuffler):
    """Windows of like size go together, so that little of a batch is padding."""

    def size(each):
        return len(each.features["pieces"]) * len(each.features["is_single"]) ** 0.15 * shuffler.uniform(0.95, 1.05)

    ordered = sorted(examples, key=size)
    found = [ordered[first : first + BATCH] for first in range(0, len(ordered), BATCH)]
    shuffler.shuffle(found)
    return found


def measure(network, examples):
    network.eval()
    sums = Counter()
    with torch.no_grad():
        for batch in batches(examples, random.Random(0)):
            together, is_a_figure, tagging = likelihoods(network, *batched(batch))
            for name, own in (("figures", together[is_a_figure]), ("statements", together[~is_a_figure])):
                sums.update(
                    {
                        name: len(own),
                        f"{name} loss": -own.sum().item(),
                        f"{name} right": (own > np.log(0.5)).sum().item(),
                    }
                )
            sums["tagging"] += tagging.item()
    shares = {
        f"{name} {what}": sums[f"{name} {what}"] / sums[name]
        for name in ("figures", "statements")
        for what in ("loss", "right")
    }
    return {name: round(value, 3) for name, value in (shares | {"tagging": sums["tagging"] / len(examples)}).items()}


def fit(examples, held_out, epochs):
    torch.manual_seed(0)
    shuffler, chance, started = random.Random(0), np.random.default_rng(0), time.monotonic()
    network = Network(examples[0])
    pretrained = set(network.encoder.layers.parameters())
    groups = [
        {"params": [each for each in network.parameters() if (each in pretrained) == is_base], "lr": rate}
        for is_base, rate in ((True, _BASE_RATE), (False, _RATE))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    steps = epochs * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / 100, 1, 1.4 * (1 - n / steps)))
    for epoch in range(1, epochs + 1):
        network.train()
        for batch in batches(examples, shuffler):
            together, _, tagging = likelihoods(network, *batched(batch, chance))
            optimizer.zero_grad()
            ((tagging / 2 - together.sum()) / (6 * BATCH)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2, foreach=True)
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch}, {time.monotonic() - started:.0f} s:", measure(network, held_out), flush=True)
    return network
