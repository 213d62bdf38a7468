"""Each game's step with its observations, under random play. Our own games have no peer."""

from collections.abc import Callable

import gymnasium
import torch
import vmas
from peers.parts import pytorch
from side_by_side import compare, heading, ours, timed

LARGER = {
    "intercept": ("200 against 100", ["game.pursuers=200", "game.intruders=100"]),
    "grid": ("26 x 26", ["game.size=26"]),
    "predator-prey": ("22 x 22", ["game.size=22"]),
    "navigation": ("100 cells", ["game.length=100"]),
    "tspd": ("200 stops", ["game.nodes=200"]),
}


def gymnasium_steps(name: str, worlds: int) -> Callable[[], float]:
    """Gymnasium's fastest form of the game: whole arrays for CartPole, and a loop for Pendulum."""
    games = gymnasium.make_vec(name, worlds)
    games.reset(seed=0)

    def step() -> float:
        games.step(games.action_space.sample())
        return worlds / 1000

    return step


def vmas_steps(worlds: int) -> Callable[[], float]:
    games = vmas.make_env("simple_spread", worlds, device="cpu", seed=0)

    def step() -> float:
        games.step([2 * torch.rand(worlds, 2) - 1 for _ in games.agents])
        return worlds / 1000

    return step


def games() -> None:
    heading("Games", "1,000 steps with observations")
    for worlds in (100, 1000, 10_000):
        job = ours("game", "spread", f"--episodes={worlds}")
        with torch.inference_mode():
            compare(f"`spread`, {worlds:,} worlds", job, {"VMAS": pytorch(vmas_steps(worlds))})
    for task, name in [("pendulum", "Pendulum-v1"), ("cartpole", "CartPole-v1")]:
        for worlds in (100, 1000):
            peers = {"Gymnasium": timed(gymnasium_steps(name, worlds))}
            compare(
                f"`{task}`, {worlds:,} worlds", ours("game", task, f"--episodes={worlds}"), peers
            )
    for task, (size, changes) in LARGER.items():
        compare(f"`{task}`", ours("game", task), {}, rounds=1)
        compare(f"`{task}`, {size}", ours("game", task, "--episodes=64", *changes), {}, rounds=1)
