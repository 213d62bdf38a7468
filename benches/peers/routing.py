"""One imitation update of the routing network, on ready features. Ours also builds them."""

import tempfile
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from side_by_side import run_marl
from torch import Tensor, nn

from .parts import Sizes, Trained, Update, mlp

STOP_FEATURES, SUMMARY_FEATURES, CHOICE_FEATURES = 5, 12, 14


def longest_play(instances: int, stops: int) -> int:
    """The moves that a batch is padded to: one of each vehicle for every leg of the truck's."""
    with tempfile.TemporaryDirectory() as folder:
        places = np.random.default_rng(0).uniform(0, 100, (instances, 2 * stops))
        places[:, :2] = 0
        np.savetxt(file := f"{folder}/instances.txt", places)
        plans = run_marl("route", file, "--no-loops", "--iterations", stops)
    return 2 * max(sum(len(part["truck"]) - 1 for part in plan["operations"]) for plan in plans)


def routing(sizes: Sizes) -> Update:
    network, batch = sizes["learner"]["network"], sizes["learner"]["imitation"]["batch"]
    stops, width, heads = sizes["game"]["nodes"], network["width"], network["heads"]
    steps = longest_play(batch, stops)
    shapes = [(width, width), (width, 2 * width), (width, width)]
    layers: Any = nn.ModuleList(
        nn.ModuleList([*(mlp(*s) for s in shapes), mlp(width, network["feed_forward"], width)])
        for _ in range(network["layers"])
    )
    to_query, to_memory, to_keys = (mlp(*shape) for shape in shapes)
    embedding, places = mlp(STOP_FEATURES, width), mlp(2 * width, width)
    summary, pairs = mlp(SUMMARY_FEATURES, width), mlp(CHOICE_FEATURES, width)
    lstm = nn.LSTM(width, width, batch_first=True)
    movers = [mlp(2 * width, 2 * width, 2 * width) for _ in range(2)]
    decoder = [to_query, to_memory, to_keys, places, summary, pairs, lstm, *movers]
    trained, slopes = Trained(embedding, layers, *decoder), torch.rand(heads, 1, 1)

    features, distances = torch.rand(batch, stops, STOP_FEATURES), torch.rand(batch, stops, stops)
    summaries, penalties = (torch.rand(batch, steps, last) for last in (SUMMARY_FEATURES, stops))
    choices = torch.rand(batch, steps, stops, CHOICE_FEATURES)
    where = torch.randint(batch * stops, (batch * steps * 2,))
    taken = torch.randint(stops, (batch * steps,))

    def attend(queries: Tensor, memory: Tensor, penalties: Tensor) -> Any:
        sides = [
            x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (queries, *memory.chunk(2, 2))
        ]
        heard = F.scaled_dot_product_attention(*sides, attn_mask=-slopes * penalties[:, None])
        return heard.transpose(1, 2).flatten(2)

    def update() -> int:
        encoded = embedding(features)
        for queries, memory, mix, feed_forward in layers:
            seen = F.rms_norm(encoded, [width])
            encoded = encoded + mix(attend(queries(seen), memory(seen), distances))
            encoded = encoded + feed_forward(F.rms_norm(encoded, [width]))
        encoded = F.rms_norm(encoded, [width])
        context = places(encoded.flatten(0, 1).index_select(0, where).view(batch, steps, -1))
        context = context + summary(summaries)
        context = context + lstm(context)[0]
        seen = torch.cat([context, attend(to_query(context), to_memory(encoded), penalties)], 2)
        wishes = torch.stack([mover(seen[:, turn::2]) for turn, mover in enumerate(movers)], 2)
        query, direction = wishes.flatten(1, 2).chunk(2, 2)
        hidden = (pairs(choices) + query[:, :, None] + to_keys(encoded)[:, None]).relu_()
        scores = (hidden @ direction[:, :, :, None]).squeeze(3)
        trained.step(F.cross_entropy(scores.flatten(0, 1), taken), gradient_limit=1)
        return 1

    return update
