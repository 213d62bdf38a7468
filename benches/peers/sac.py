"""SAC, on flat observations or through graph attention."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .parts import Follower, Sizes, Trained, Update, mlp, replay


class Attention(nn.Module):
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
    def __init__(self, encoder: Any, width: int, hidden: list[int]) -> None:
        super().__init__()
        self.encoder = encoder
        self.twins = nn.ModuleList(mlp(width + 1, *hidden, 1) for _ in range(2))

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        inputs = torch.cat([features, actions], 1)
        return torch.cat([twin(inputs) for twin in self.twins], 1)


def sac(sizes: Sizes, compiled: bool = False) -> Update:
    settings, space, inputs = sizes["learner"], sizes["observation"], sizes["inputs"]
    network = settings["network"]
    encoder: Any = nn.Identity()
    if space["nodes"]:
        encoder = Attention(space, network["heads"], network["head_width"])
    width: int = encoder.width if space["nodes"] else inputs
    actor, critic = mlp(width, *network["hidden"], 2), Critic(encoder, width, network["hidden"])
    target = Follower(critic, settings["target_rate"])
    average = Follower(nn.ModuleList([encoder, actor]), settings["average_rate"])
    log_temperature = nn.Parameter(torch.zeros(1))
    actors, critics = Trained(actor), Trained(critic)
    temperatures = Trained(nn.ParameterList([log_temperature]))
    draw = replay(settings["batch"], [inputs, 1, 1, 1, inputs])

    def soft_values(judge: Any, features: Tensor, actor_features: Tensor) -> Any:
        mean, log_sd = actor(actor_features).chunk(2, 1)
        log_sd, noise = log_sd.clamp(-20, 2), torch.randn_like(mean)
        raw = mean + log_sd.exp() * noise
        log_slope = 2 * (math.log(2) - raw - F.softplus(-2 * raw))
        log_density = -0.5 * noise.square() - log_sd - 0.5 * math.log(math.tau) - log_slope
        values = judge(features, raw.tanh()).amin(1, keepdim=True)
        return values - log_temperature.detach().exp() * log_density, log_density.detach()

    def critic_loss(*batch: Tensor) -> Any:
        seen, actions, rewards, discounts, after = batch
        with torch.no_grad():
            later, _ = soft_values(target.module, target.module.encoder(after), encoder(after))
        features = encoder(seen)
        errors = critic(features, actions) - (rewards + discounts * later)
        return errors.square().sum() / len(seen), features.detach()

    def actor_loss(features: Tensor) -> Any:
        values, log_density = soft_values(critic, features, features)
        return -values.mean(), log_density

    losses: list[Any] = [torch.compile(f) if compiled else f for f in (critic_loss, actor_loss)]

    def update() -> int:
        period: int = settings["actor_period"]
        for _ in range(period):
            loss, features = losses[0](*draw())
            critics.step(loss)
        critic.requires_grad_(False)
        loss, log_density = losses[1](features)
        actors.step(loss)
        critic.requires_grad_(True)
        if settings["learn_temperature"]:
            temperatures.step(-log_temperature * (log_density.mean() - 1))
        target.follow()
        average.follow()
        return period

    return update
