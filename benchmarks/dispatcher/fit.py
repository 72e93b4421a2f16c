"""Fitting one network."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchmarks.dispatcher.examples import Example, targets_of
from benchmarks.dispatcher.network import Network
from groundrule.dispatcher.embedded.inputs import Names, as_table

EPOCHS = 8
BATCH = 24
RATE = 3e-3
DECAY = 0.1
RIVALS = 2
"""Wrong functions that a request is shown with. They are drawn afresh each time, the likelier ones more often."""
INPUTS = (
    *("words", "present", "slots", "cells", "slot_request", "slot_tool", "tool_row", "places"),
    *("word_features", "slot_features", "candidate_features", "route_features"),
)
Packed = dict[str, Any]


def names_in(examples: Sequence[Example]) -> Names:
    tables = examples[0].tables
    return {name: sorted({key for each in examples for row in each.tables[name] for key in row}) for name in tables}


def packed(example: Example, names: Names) -> Packed:
    tables = {name: as_table(rows, names[name]) for name, rows in example.tables.items()}
    is_routed = example.tool is not None or example.expect["name"] is None
    return example.arrays | tables | targets_of(example) | {"tool": example.tool, "routed": is_routed}


def inputs_of(example: Packed) -> tuple[torch.Tensor, ...]:
    return tuple(torch.from_numpy(example[name]) for name in INPUTS)


def fit(examples: Sequence[Packed], seed: int) -> Network:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    chance = random.Random(seed)
    network = Network({name: examples[0][name].shape[-1] for name in INPUTS})
    optimizer = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
    batches = [batch for _ in range(EPOCHS) for batch in _batches(examples, chance)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, len(batches), pct_start=0.1, cycle_momentum=False)
    for batch in batches:
        optimizer.zero_grad()
        _loss(network, [_with_fewer_rivals(each, chance) for each in batch]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        schedule.step()
    return network.eval()


def _batches(examples: Sequence[Packed], chance: random.Random) -> list[Sequence[Packed]]:
    """Of about one length each, so that little is padding."""
    ordered = sorted(examples, key=lambda each: each["words"].shape[1] + 2 * chance.random())
    batches = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
    return chance.sample(batches, len(batches))


def _with_fewer_rivals(example: Packed, chance: random.Random) -> Packed:
    """The right function comes first, and only its labelled candidates stay."""
    right = [] if example["tool"] is None else [example["tool"]]
    sizes = np.bincount(example["slot_tool"])
    others = [at for at in range(len(sizes)) if at not in right]
    others.sort(key=lambda at: at - sizes[at] / 3 + 2 * chance.gauss(0, 1))
    tools = (right + others)[: RIVALS + 1]
    rows = np.concatenate([example["tool_row"][at] + np.arange(sizes[at]) for at in tools])
    kept = example["candidates"][:, 0]
    return example | {
        **{name: example[name][rows] for name in ("slots", "cells", "slot_features")},
        "sizes": sizes[tools],
        "route_features": example["route_features"][tools],
        "candidate_features": example["candidate_features"][kept],
        "places": example["places"][kept] - [example["tool_row"][tools[0]], 0, 0],
    }


def _loss(network: Network, batch: Sequence[Packed]) -> torch.Tensor:
    length = max(each["words"].shape[1] for each in batch)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([each[name] for each in batch])

    def padded(parts: Sequence[np.ndarray]) -> np.ndarray:
        whole, at = np.zeros((sum(map(len, parts)), length, *parts[0].shape[2:]), np.float32), 0
        for part in parts:
            whole[at : at + len(part), : part.shape[1]] = part
            at += len(part)
        return whole

    sizes, counts = joined("sizes"), np.array([len(each["sizes"]) for each in batch])
    tool_row, first_tool = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(batch)), [len(each["places"]) for each in batch])
    given = {
        name: joined(name) for name in ("slots", "slot_features", "candidate_features", "route_features", "places")
    }
    given |= {name: padded([each[name] for each in batch]) for name in ("words", "present", "cells")}
    given["word_features"] = padded([each["word_features"][None] for each in batch])
    given["places"][:, 0] += tool_row[first_tool][owner]
    given |= {"tool_row": tool_row, "slot_tool": np.repeat(np.arange(len(sizes)), sizes)}
    given["slot_request"] = np.repeat(np.arange(len(batch)), counts)[given["slot_tool"]]
    candidates, words, unread, routes = network(*inputs_of(given))

    _, groups, right = joined("candidates").T
    groups = np.unique(owner * 10_000 + groups, return_inverse=True)[1]
    loss = _choice_loss(candidates, groups, right.astype(bool))
    of_request = np.repeat(np.arange(len(batch)), counts)
    is_right = np.isin(np.arange(len(sizes)), first_tool[[each["tool"] is not None for each in batch]])
    routed = np.array([each["routed"] for each in batch])[of_request]
    loss += _choice_loss(routes[routed], of_request[routed], is_right[routed])

    # An option is labelled and its mention is not, so the likeliest mention stands for it.
    mentions = {groups[at]: at for at in candidates.detach().numpy().argsort() if right[at]}
    claimed = np.zeros(words.shape, np.float32)
    for row, first, last in given["places"][list(mentions.values())]:
        claimed[row, first : last + 1] = 1
    of_rows = functional.one_hot(torch.from_numpy(given["slot_request"])).T.float()
    claimed = torch.from_numpy(claimed)
    is_unread = torch.from_numpy(padded([each["unread"][None] for each in batch])).bool()
    spare = torch.where(is_unread, unread[first_tool], words[tool_row[first_tool]]).exp()
    chances = torch.where(of_rows @ claimed > 0, of_rows @ (claimed * words.exp()), spare)
    counted = torch.from_numpy(given["present"] * np.array([[each["tagged"]] for each in batch]))
    # Of a request that no function fits, some word is unread.
    off_topic = np.array([each["off topic"] for each in batch])[of_request]
    likeliest = (unread.exp() * torch.from_numpy(given["present"][of_request])).amax(1)
    loss -= 0.3 * (likeliest[off_topic] + 1e-9).log().sum()
    return (loss - 0.5 * ((chances + 1e-9).log() * counted).sum()) / len(batch)


def _choice_loss(scores: torch.Tensor, groups: np.ndarray, right: np.ndarray) -> torch.Tensor:
    """Cross-entropy in each group, where "none" scores 0 and is right if nothing else is."""
    count = groups.max(initial=0) + 1
    none = torch.from_numpy(np.bincount(groups, right, count) == 0).float()
    weights, groups = scores.clamp(-30, 30).exp(), torch.from_numpy(groups)
    every = torch.ones(count).index_add(0, groups, weights)
    return (every.log() - none.index_add(0, groups, weights * torch.from_numpy(right)).log()).sum()
