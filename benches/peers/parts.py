"""What the learners share."""

import copy
import os
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import torch
from side_by_side import Measure, milliseconds_each, timed
from torch import Tensor, nn

CORES = os.cpu_count() or 1
TRANSITIONS = 10_000

Sizes = dict[str, Any]
# It returns how many updates it made.
Update = Callable[[], int]


def on_best_threads(measure: Measure, probe: Callable[[], float]) -> Measure:
    """Small jobs can be faster on one thread than on all, so `probe` tries both."""

    def on(threads: int, job: Measure) -> float:
        torch.set_num_threads(threads)
        milliseconds = job()
        torch.set_num_threads(CORES)
        return milliseconds

    probe()
    best = min(1, CORES, key=lambda count: on(count, lambda: milliseconds_each(probe, 0.15)))
    return lambda: on(best, measure)


def pytorch(work: Callable[[], float]) -> Measure:
    return on_best_threads(timed(work), work)


def mlp(*widths: int) -> Any:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class Trained:
    """Parameters under PyTorch's fused Adam."""

    def __init__(self, *modules: Any) -> None:
        self.parameters = [weights for module in modules for weights in module.parameters()]
        self.adam = torch.optim.Adam(self.parameters, 1e-4, fused=True)

    def step(self, loss: Tensor, gradient_limit: float = 0) -> None:
        self.adam.zero_grad()
        loss.backward(inputs=self.parameters)
        if gradient_limit:
            nn.utils.clip_grad_norm_(self.parameters, gradient_limit, foreach=True)
        self.adam.step()


class Follower:
    """A target network, or a running average."""

    def __init__(self, leader: Any, rate: float) -> None:
        self.module, self.rate = copy.deepcopy(leader).requires_grad_(False), rate
        self.weights = [list(module.parameters()) for module in (self.module, leader)]

    @torch.no_grad()  # type: ignore[untyped-decorator,unused-ignore]
    def follow(self) -> None:
        if self.rate < 1:
            torch._foreach_lerp_(self.weights[0], self.weights[1], self.rate)


def replay(batch: int, widths: Iterable[int]) -> Callable[[], Any]:
    """Draws batches of random rows from 0 to 1, as tensors of these widths."""
    parts = list(widths)
    rows = torch.rand(TRANSITIONS, sum(parts))
    return lambda: rows.index_select(0, torch.randint(TRANSITIONS, (batch,))).split(parts, 1)
