"""SchedNet with one speaker, without the action masks that ours applies."""

from typing import Any

import torch
from torch import Tensor, nn

from .parts import Follower, Sizes, Trained, Update, mlp, replay


def schednet(sizes: Sizes) -> Update:
    settings, agents, choices = sizes["learner"], sizes["agents"], sizes["choices"]
    network, length, inputs = settings["network"], settings["channel"]["l"], sizes["inputs"] + 1
    state, width = 3 * agents + 2, network["critic"]

    def each(*widths: int) -> Any:
        return nn.ModuleList(mlp(*widths) for _ in range(agents))

    generators, encoders = (each(inputs, *network["speaker"], out) for out in (1, length))
    selectors = each(inputs + length, *network["selector"], choices)
    shared, value = nn.Sequential(mlp(state, width, width), nn.ReLU()), mlp(width, 1)
    second_head = mlp(width + 2 * agents, width, 1)
    target = Follower(nn.Sequential(shared, value), settings["target_rate"])
    trained = Trained(generators, encoders, selectors, shared, value, second_head)
    draw = replay(settings["batch"], [agents * inputs, state, *[agents] * 3, 1, 1, state])

    def gain(features: Tensor, weights: Tensor) -> Any:
        return second_head(torch.cat([features, (10 * weights).softmax(1), weights], 1))

    def update() -> int:
        seen, now, weights, actions, old_log_chances, returns, discounts, after = draw()
        seen, actions, features = seen.chunk(agents, 1), (actions * choices).long(), shared(now)
        errors = returns + discounts * target.module(after) - value(features)
        advantages = errors.detach()
        loss = errors.square().sum() + (gain(features, weights) - advantages).square().sum()

        messages = torch.cat([encoder(x) for encoder, x in zip(encoders, seen, strict=True)], 1)
        heard = messages.gather(1, weights.argmax(1, True) * length + torch.arange(length))
        logits = [s(torch.cat([x, heard], 1)) for s, x in zip(selectors, seen, strict=True)]
        log_chances = torch.stack(logits, 1).log_softmax(2)
        taken = log_chances.gather(2, actions[:, :, None]).squeeze(2)
        ratio = (taken.detach() + old_log_chances).exp()
        pull = (advantages * ratio).masked_fill((ratio - 1) * advantages.sign() > 0.2, 0)
        loss += 0.01 * (log_chances.exp() * log_chances).sum() - (taken * pull).sum()

        bids = torch.cat([generator(x) for generator, x in zip(generators, seen, strict=True)], 1)
        second_head.requires_grad_(False)
        loss += 1e-3 * bids.square().sum() - gain(features.detach(), bids.sigmoid()).sum()
        second_head.requires_grad_(True)
        trained.step(loss / len(now))
        target.follow()
        return 1

    return update
