"""Times one GAT+SAC update in Rust and in PyTorch, by turns, and prints the ratios.

    python benches/update.py [--compile] [--set KEY=VALUE]...

The networks, batch and threads are those that `update.rs` reports.
"""

import argparse
import copy
import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from side_by_side import compare, run_bench, timed
from torch import Tensor, nn


def mlp(widths: list[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class Encoder(nn.Module):
    def __init__(self, space: dict[str, int], heads: int, width: int) -> None:
        super().__init__()
        self.nodes, self.heads = space["nodes"], heads
        self.parts = [space["own"], space["nodes"] * space["edge"], space["nodes"]]
        self.edge = nn.Linear(space["edge"], heads * width, bias=False)
        self.own = nn.Linear(space["own"], heads * width)
        self.scorer = nn.Parameter(0.1 * torch.randn(heads, width))
        self.width = space["own"] + heads * (width + space["edge"])

    def forward(self, observations: Tensor) -> Tensor:
        own, edges, mask = observations.split(self.parts, 1)
        edges = edges.reshape(len(own), self.nodes, -1)
        embedded = F.leaky_relu_(self.edge(edges) + self.own(own)[:, None], 0.2)
        embedded = embedded.unflatten(2, (self.heads, -1))
        scores = (embedded * self.scorer).sum(3, keepdim=True)
        mask = mask[:, :, None, None]
        weights = scores.masked_fill(mask == 0, -1e30).softmax(1) * mask
        sums = [(weights * x).sum(1).flatten(1) for x in (embedded, edges[:, :, None])]
        return torch.cat([own, *sums], 1)


class Critic(nn.Module):
    def __init__(self, encoder: Encoder, hidden: list[int]) -> None:
        super().__init__()
        self.encoder = encoder
        self.twins = nn.ModuleList(mlp([encoder.width + 1, *hidden, 1]) for _ in range(2))

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        inputs = torch.cat([features, actions], 1)
        return torch.cat([twin(inputs) for twin in self.twins], 1)


class Sac:
    def __init__(self, sizes: dict[str, Any], compiled: bool) -> None:
        self.settings, space = sizes["learner"], sizes["observation"]
        network, rate = self.settings["network"], self.settings["learning_rate"]
        encoder = Encoder(space, network["heads"], network["head_width"])
        self.actor = mlp([encoder.width, *network["hidden"], 2])
        self.critic = Critic(encoder, network["hidden"])
        self.target = copy.deepcopy(self.critic).requires_grad_(False)
        self.actor_weights = list(self.actor.parameters())
        self.critic_weights = list(self.critic.parameters())
        self.target_weights: list[Tensor] = list(self.target.parameters())
        self.policy_weights: list[Tensor] = [*encoder.parameters(), *self.actor_weights]
        self.average_weights = [weights.detach().clone() for weights in self.policy_weights]
        self.actor_adam = torch.optim.Adam(self.actor_weights, rate, fused=True)
        self.critic_adam = torch.optim.Adam(self.critic_weights, rate, fused=True)

        observations = 2 * torch.rand(2, sizes["transitions"], sum(encoder.parts)) - 1
        observations[:, :, -space["nodes"] :] = 1
        seen, seen_next = observations
        parts = [seen, seen[:, :1], seen[:, 1:2], torch.full((len(seen), 1), 0.97), seen_next]
        self.replay, self.columns = torch.cat(parts, 1), [part.shape[1] for part in parts]

        prepare: Callable[[Any], Any] = torch.compile if compiled else lambda function: function
        self.losses = prepare(self.critic_loss), prepare(self.actor_loss)

    def soft_values(self, critic: Critic, features: Tensor, actor_features: Tensor) -> Tensor:
        mean, log_sd = self.actor(actor_features).chunk(2, 1)
        log_sd, noise = log_sd.clamp(-20, 2), torch.randn_like(mean)
        raw = mean + log_sd.exp() * noise
        log_slope = 2 * (math.log(2) - raw - F.softplus(-2 * raw))
        log_density = -0.5 * noise.square() - log_sd - 0.5 * math.log(math.tau) - log_slope
        values: Tensor = critic(features, raw.tanh()).amin(1, keepdim=True)
        bonus: Tensor = -self.settings["temperature"] * log_density.sum(1, keepdim=True)
        return values + bonus

    def critic_loss(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        seen, actions, rewards, discounts, seen_next = batch.split(self.columns, 1)
        with torch.no_grad():
            views = self.target.encoder(seen_next), self.critic.encoder(seen_next)
            targets = rewards + discounts * self.soft_values(self.target, *views)
        features = self.critic.encoder(seen)
        return (self.critic(features, actions) - targets).square().sum() / len(batch), features

    def actor_loss(self, features: Tensor) -> Tensor:
        return -self.soft_values(self.critic, features, features).mean()

    def update(self, trains_actor: bool) -> None:
        critic_loss, actor_loss = self.losses
        picks = torch.randint(len(self.replay), (self.settings["batch"],))
        loss, features = critic_loss(self.replay.index_select(0, picks))
        loss.backward()
        if trains_actor:
            self.critic.requires_grad_(False)
            actor_loss(features.detach()).backward()
            self.critic.requires_grad_(True)
            self.actor_adam.step()
            self.actor_adam.zero_grad()
        self.critic_adam.step()
        self.critic_adam.zero_grad()
        if trains_actor:
            with torch.no_grad():
                rate = self.settings["target_rate"]
                torch._foreach_lerp_(self.target_weights, list(self.critic_weights), rate)
                rate = self.settings["average_rate"]
                torch._foreach_lerp_(self.average_weights, self.policy_weights, rate)

    def cycle(self) -> int:
        period: int = self.settings["actor_period"]
        for index in range(period):
            self.update(index == 0)
        return period


def compare_preset(preset: str, changes: list[str], compiled: bool) -> None:
    arguments = ["--preset", preset, *(f"--set={change}" for change in changes)]
    sizes = run_bench("update", [*arguments, "--seconds=0.01"])
    torch.set_num_threads(sizes["threads"])
    torch.set_flush_denormal(True)
    peers = {"PyTorch": timed(Sac(sizes, False).cycle)}
    if compiled:
        peers["torch.compile"] = timed(Sac(sizes, True).cycle)
    title = f"{preset}: batch {sizes['learner']['batch']}, {sizes['threads']} threads"
    compare(title, lambda: run_bench("update", arguments)["milliseconds"], peers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    for name in ("default", "paper"):
        compare_preset(name, options.set, options.compile)
