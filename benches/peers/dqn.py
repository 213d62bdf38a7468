"""DQN, without the action masks that ours applies."""

from typing import Any

import torch
from torch import Tensor, nn

from .parts import Follower, Sizes, Trained, Update, mlp, replay


def dqn(sizes: Sizes) -> Update:
    settings, inputs, choices = sizes["learner"], sizes["inputs"], sizes["choices"]
    network = mlp(inputs, *settings["network"]["hidden"], choices + settings["dueling"])
    target, average = (Follower(network, settings[f"{x}_rate"]) for x in ("target", "average"))
    trained, draw = Trained(network), replay(settings["batch"], [inputs, 1, 1, 1, inputs])

    def values(module: Any, observations: Tensor) -> Any:
        outputs = module(observations)
        if not settings["dueling"]:
            return outputs
        return outputs[:, :-1] + (outputs[:, -1:] - outputs[:, :-1].mean(1, keepdim=True))

    def update() -> int:
        seen, action, reward, discount, after = draw()
        now = values(network, seen)
        taken = now.gather(1, (action * choices).long())
        with torch.no_grad():
            later = values(target.module, after)
            ranking = values(network, after) if settings["double"] else later
            targets = reward + discount * later.gather(1, ranking.argmax(1, keepdim=True))
            if settings["gap_share"]:
                targets -= settings["gap_share"] * (now.amax(1, keepdim=True) - taken)
        trained.step(nn.functional.mse_loss(taken, targets))
        target.follow()
        average.follow()
        return 1

    return update
