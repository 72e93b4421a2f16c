"""Fitting the network to labelled examples."""

import random
import time
from collections import Counter

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from benchmarks.reader.labels import IGNORED
from benchmarks.reader.network import Encoder, Pointers
from groundrule.grader.readers.learned.features import constants
from groundrule.grader.readers.learned.reader import ENCODER_INPUTS, POINTER_INPUTS
from groundrule.grader.readers.learned.stages import BOTH, COLUMN, ROWS, WAYS_OUT, Stages

BATCH = 16
_PADDING = {"table_of_measure": -2, "table_of_set": -3, "word_of_set": -1, "tags": IGNORED}


class Network(nn.Module):
    def __init__(self, example):
        super().__init__()
        sizes = {name: values.shape[-1] for name, values in example.features.items()}
        self.encoder, self.pointers = Encoder(sizes), Pointers(sizes)

    def forward(self, given):
        words, tags = self.encoder(*(given[name] for name in ENCODER_INPUTS))
        return tags, self.pointers(words, *(given[name] for name in POINTER_INPUTS))


def varied(example, chance):
    """The same example with names, values or words changed, so that the network leans on none of them alone."""
    features = dict(example.features)
    words, is_name = len(features["word_ids"]), features["is_name"]
    renamed = (is_name & (chance.random() < 0.5)) | (chance.random(words) < 0.08)
    features["word_vectors"] = features["word_vectors"] * ~renamed[:, None]
    features["word_ids"] = np.where(renamed | (chance.random(words) < 0.35), 1, features["word_ids"])
    features["measure_vectors"] = (
        features["measure_vectors"] * (chance.random(len(features["measure_vectors"])) > 0.45)[:, None]
    )
    # Planted errors: the figures around a claim belong to other rows or columns, or agree with nothing.
    singles, plant = np.flatnonzero(features["is_single"]), chance.random()
    sets, measures, standings = (features[name].copy() for name in ("set_matches", "measure_matches", "standings"))
    if plant < 0.2:
        shuffled = chance.permutation(singles)
        sets[:, singles, -2:], standings[:, singles, :3] = sets[:, shuffled, -2:], standings[:, shuffled, :3]
    elif plant < 0.28:
        measures[:, :, -2:] = measures[:, chance.permutation(measures.shape[1]), -2:]
    elif plant < 0.45:
        sets[..., -2:] = measures[..., -2:] = 0
    return features | {"set_matches": sets, "measure_matches": measures, "standings": standings}


def batched(examples, chance=None):
    rows = [(varied(each, chance) if chance else each.features) | {"tags": each.tags} for each in examples]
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
        return len(each.tags) * len(each.features["is_single"]) ** 0.7 * shuffler.uniform(0.8, 1.25)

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


def fit(examples, held_out, epochs, seed=0, network=None, rate=3e-3):
    """The network whose weights are a moving average of the last steps'."""
    torch.manual_seed(seed)
    shuffler, chance, started = random.Random(seed), np.random.default_rng(seed), time.monotonic()
    network = network or Network(examples[0])
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995))
    optimizer = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.15, fused=True)
    steps = epochs * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        rate,
        total_steps=steps,
        pct_start=0.08,
        anneal_strategy="linear",
        cycle_momentum=False,
        final_div_factor=2,
    )
    for epoch in range(1, epochs + 1):
        network.train()
        for batch in batches(examples, shuffler):
            together, _, tagging = likelihoods(network, *batched(batch, chance))
            optimizer.zero_grad()
            ((tagging / 2 - together.sum()) / (6 * BATCH)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimizer.step()
            schedule.step()
            averaged.update_parameters(network)
        print(f"epoch {epoch}, {time.monotonic() - started:.0f} s:", measure(averaged.module, held_out), flush=True)
    return averaged.module
