"""One DQN update, ours beside the same in PyTorch: python benches/dqn.py"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from side_by_side import compare, run_bench, timed
from torch import Tensor, nn

CASES = [
    ["paper"],
    ["default"],
    ["default", "learner.network.hidden=[48,200,48]", "learner.batch=100", "learner.double=true"],
    ["default", "learner.network.hidden=[512,512]", "learner.batch=2560"],
]


def pytorch_update(sizes: dict[str, Any]) -> Callable[[], int]:
    """It skips the action masks, which ours applies."""
    settings, inputs, actions = sizes["learner"], sizes["inputs"], sizes["actions"]
    widths = [inputs, *settings["network"]["hidden"]]
    layers = [m for a, b in zip(widths, widths[1:], strict=False) for m in (nn.Linear(a, b), nn.ReLU())]
    network = nn.Sequential(*layers, nn.Linear(widths[-1], actions + settings["dueling"]))
    target, average = (copy.deepcopy(network).requires_grad_(False) for _ in range(2))
    followers = [(target, settings["target_rate"]), (average, settings["average_rate"])]
    moved = [(list(module.parameters()), rate) for module, rate in followers if rate < 1]
    parameters: list[Tensor] = list(network.parameters())
    adam = torch.optim.Adam(parameters, settings["learning_rate"], fused=True)
    replay = torch.rand(sizes["transitions"], 2 * inputs + 3)

    def values(module: nn.Module, observations: Tensor) -> Any:
        outputs = module(observations)
        if not settings["dueling"]:
            return outputs
        return outputs[:, :-1] + (outputs[:, -1:] - outputs[:, :-1].mean(1, keepdim=True))

    def update() -> int:
        rows = replay[torch.randint(len(replay), (settings["batch"],))]
        seen, action, reward, discount, after = rows.split([inputs, 1, 1, 1, inputs], 1)
        now = values(network, seen)
        taken = now.gather(1, (action * actions).long())
        with torch.no_grad():
            later = values(target, after)
            ranking = values(network, after) if settings["double"] else later
            targets = reward + discount * later.gather(1, ranking.argmax(1, keepdim=True))
            if settings["gap_share"]:
                targets -= settings["gap_share"] * (now.amax(1, keepdim=True) - taken)
        adam.zero_grad()
        nn.functional.mse_loss(taken, targets).backward()
        adam.step()
        with torch.no_grad():
            for weights, rate in moved:
                torch._foreach_lerp_(weights, parameters, rate)
        return 1

    return update


def ours(case: list[str]) -> float:
    return float(run_bench("grid", ["update", *case])["milliseconds"])


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    for case in CASES:
        peer = pytorch_update(run_bench("grid", ["update", *case]))
        compare(" ".join(case), partial(ours, case), {"PyTorch": timed(peer)})
