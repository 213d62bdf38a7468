"""DDPG for one continuous action, and A3C for discrete ones."""

import torch
from torch import nn

from .parts import Follower, Sizes, Trained, Update, mlp, replay


def ddpg(sizes: Sizes) -> Update:
    settings, inputs = sizes["learner"], sizes["inputs"]
    hidden = settings["network"]["hidden"]
    actor, critic = mlp(inputs, *hidden, 1), mlp(inputs + 1, *hidden, 1)
    targets = Follower(nn.ModuleList([actor, critic]), settings["target_rate"])
    average = Follower(actor, settings["average_rate"])
    actors, critics = Trained(actor), Trained(critic)
    draw = replay(settings["batch"], [inputs + 1, 1, 1, inputs])

    def update() -> int:
        done, reward, discount, after = draw()
        with torch.no_grad():
            later = targets.module[1](torch.cat([after, targets.module[0](after).tanh()], 1))
        critics.step(nn.functional.mse_loss(critic(done), reward + discount * later))
        scores = actor(seen := done[:, :inputs])
        values = critic(torch.cat([seen, scores.tanh()], 1))
        actors.step((settings["output_penalty"] * scores.square() - values).mean())
        targets.follow()
        average.follow()
        return 1

    return update


def a3c(sizes: Sizes) -> Update:
    """It acts and learns, but plays no game, whereas ours does."""
    settings, inputs = sizes["learner"], sizes["inputs"]
    hidden, steps = settings["network"]["hidden"], settings["return_steps"]
    actor, critic = mlp(inputs, *hidden, sizes["choices"]), mlp(inputs, *hidden, 1)
    trained, rollout = Trained(actor, critic), torch.rand(steps, settings["worlds"], inputs)

    def update() -> int:
        seen = rollout.flatten(0, 1)
        with torch.no_grad():
            actions = torch.cat([actor(rows).softmax(1).multinomial(1) for rows in rollout])
            targets = 1 + settings["discount"] * critic(seen)
        log_chances, advantages = actor(seen).log_softmax(1), targets - critic(seen)
        entropy = -(log_chances.exp() * log_chances).sum(1, keepdim=True)
        pull = advantages.detach() - advantages.detach().mean()
        pull /= pull.square().mean().sqrt().clamp_min(1)
        gain = log_chances.gather(1, actions) * pull + settings["entropy"] * entropy
        loss = (settings["value_weight"] * advantages.square() - gain).mean()
        trained.step(loss, settings["gradient_limit"])
        return 1

    return update
