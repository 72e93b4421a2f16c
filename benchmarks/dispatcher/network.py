"""The network that fills a call. See `inputs.py` and `network.py` in `dispatcher/embedded/`."""

import torch
from torch import nn
from torch.nn import functional

WIDTH = 64
WORD_WIDTH = 96
ROUNDS = 2
EMBEDDING = 384
DROPOUT = 0.1
VECTOR_DROPOUT = 0.25
WORD_VECTORS, SLOT_VECTORS = (1.5, 0.4), (1.0, 0.5)
"""Their gain, and how often one is hidden. Given freely, they let the network learn its APIs by heart."""
FAR = 30.0


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def with_neighbours(states, present):
    padded = functional.pad(states * present, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2], states, padded[:, 2:]], -1)


def pooled(states, present):
    return torch.cat([(states * present).sum(1) / present.sum(1), (states - FAR * (1 - present)).amax(1)], -1)


class Round(nn.Module):
    """Each cell hears from the words beside it, from its whole row, and from the other slots that claim its word."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.claim = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1)
        self.near, self.row = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.rivals, self.out = nn.Linear(WIDTH + 1, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, cells, present, member):
        states = self.norm(cells)
        claims = self.claim(states).clamp(-FAR, FAR).exp()
        shares = claims / across(member, claims)
        own = shares * states
        row = (own * present).sum(1) / (0.5 + (shares * present).sum(1))
        heard = self.near(with_neighbours(states, present)) + self.row(row)[:, None]
        heard = heard + self.rivals(torch.cat([across(member, own) - own, shares], -1))
        return cells + self.out(heard.relu())


def by_tool(member, values):
    """The sum over each function's rows."""
    return (member @ values.flatten(1)).reshape(-1, values.shape[1], values.shape[2])


def across(member, values):
    return by_tool(member, values)[member.argmax(0)]


class Network(nn.Module):
    def __init__(self, widths: dict[str, int]) -> None:
        """`widths` has the size of each input's last axis."""
        super().__init__()
        self.word = nn.Linear(3 * EMBEDDING, WORD_WIDTH)
        self.word_features = nn.Linear(widths["words"] - 3 * EMBEDDING + widths["word_features"], WORD_WIDTH)
        self.context = mlp(3 * WORD_WIDTH, WORD_WIDTH, WORD_WIDTH)
        self.word_out = nn.Sequential(nn.LayerNorm(WORD_WIDTH), nn.Dropout(DROPOUT), nn.Linear(WORD_WIDTH, 2 * WIDTH))
        self.slot = nn.Linear(2 * EMBEDDING, WIDTH)
        self.slot_features = nn.Linear(widths["slots"] - 2 * EMBEDDING + widths["slot_features"], WIDTH)
        self.slot_out = nn.Sequential(nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, 2 * WIDTH))
        self.cell = nn.Linear(widths["cells"], WIDTH)
        self.rounds = nn.ModuleList(Round() for _ in range(ROUNDS))
        self.norm, self.tag, self.unread = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1), mlp(WIDTH, WIDTH, 1)
        self.candidate = mlp(3 * WIDTH + 2 + widths["candidate_features"], WORD_WIDTH, 1)
        self.row = mlp(WIDTH + 1, WIDTH, WIDTH // 4)
        self.account = mlp(2 * WIDTH + 2, WIDTH, WIDTH // 2)
        self.route = mlp(WIDTH + WIDTH // 4 + widths["route_features"], WIDTH, 1)
        self.route_directly = nn.Linear(widths["route_features"], 1)

    def forward(
        self, words, present, slots, cells, slot_request, slot_tool, tool_row, places,
        word_features, slot_features, candidate_features, route_features,
    ):  # fmt: skip
        present = present[..., None]
        word_features = word_features.reshape(words.shape[0], words.shape[1], -1)
        words = self._vectors(self.word, self.word_features, words, word_features, *WORD_VECTORS)
        words = self.word_out(words + self.context(with_neighbours(words, present)))[slot_request]
        slots = self.slot_out(self._vectors(self.slot, self.slot_features, slots, slot_features, *SLOT_VECTORS))[
            :, None
        ]
        present, member = present[slot_request], (slot_tool[tool_row][:, None] == slot_tool).float()
        cells = self.cell(cells) + words[..., :WIDTH] + slots[..., :WIDTH] + words[..., WIDTH:] * slots[..., WIDTH:]
        for each in self.rounds:
            cells = each(cells, present, member)
        cells = self.norm(cells)

        tags, unread = self.tag(cells).clamp(-FAR, FAR), self.unread(cells[tool_row]).clamp(-FAR, FAR)
        total = (by_tool(member, tags.exp()) + unread.exp()).log()
        tags, unread = tags - total[slot_tool], unread - total
        shares = tags.exp() * present

        length = cells.shape[1]
        first, last = (places[:, 0] * length + places[:, at] for at in (1, 2))
        states = torch.cat([cells, shares], -1)
        sums, states = states.cumsum(1).flatten(0, 1), states.flatten(0, 1)
        inside = sums[last] - sums[first] + states[first]
        outside = shares.sum(1)[places[:, 0]] - inside[:, WIDTH:]
        ends = [cells.flatten(0, 1)[at] for at in (first, last)]
        candidates = self.candidate(
            torch.cat([*ends, inside / (last - first + 1)[:, None], outside, candidate_features], -1)
        )

        taken = by_tool(member, shares * cells)
        account = self.account(torch.cat([taken, cells[tool_row], unread.exp(), shares[tool_row]], -1))
        rows = self.row(torch.cat([(cells * present).sum(1) / present.sum(1), shares.amax(1)], -1))
        route = torch.cat([pooled(account, present[tool_row]), member @ rows / 4, route_features], -1)
        routes = self.route(route) + 3 * self.route_directly(route_features)
        return candidates[:, 0], tags[..., 0], unread[..., 0], routes[:, 0]

    def _vectors(self, of_vectors, of_features, given, features, gain, hidden):
        """Whole vectors are dropped too, so that the network can do without knowing a word or a parameter."""
        vectors, rest = given[..., : of_vectors.in_features], given[..., of_vectors.in_features :]
        projected = gain * of_vectors(vectors)
        if self.training:
            projected = functional.dropout(projected, VECTOR_DROPOUT) * (torch.rand_like(projected[..., :1]) > hidden)
            projected = projected / (1 - hidden)
        return projected + of_features(torch.cat([2 * rest, features], -1))


class Ensemble(nn.Module):
    def __init__(self, networks: list[Network]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, *inputs):
        candidates, words, unread, routes = map(
            torch.stack, zip(*(each(*inputs) for each in self.networks), strict=True)
        )
        return candidates.mean(0), words.exp().mean(0).log(), unread.exp().mean(0).log(), routes.mean(0)
