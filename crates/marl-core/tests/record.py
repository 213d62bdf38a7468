"""Records episodes of Gymnasium and mpe2 for the tests of the classic games."""

import json
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from mpe2 import simple_spread_v4


def numbers(values: Any) -> Any:
    return np.round(np.asarray(values, dtype=float), 6).tolist()


def pendulum(seed: int) -> dict[str, Any]:
    """Pumps the rod up to its speed limit, with noise."""
    game: Any = gymnasium.make("Pendulum-v1")
    seen, _ = game.reset(seed=seed)
    rng, start, steps, over = np.random.default_rng(seed), game.unwrapped.state.tolist(), [], False
    while not over:
        action = np.float32(numbers(np.clip(np.sign(seen[2]) + 2 * rng.normal(size=1), -2, 2)))
        seen, reward, _, over, _ = game.step(action)
        steps.append([numbers([action]), numbers([reward]), numbers([seen])])
    return {"start": start, "steps": steps}


def cartpole(seed: int, lean: float) -> dict[str, Any]:
    """Balances the pole at a lean: upright it lasts, a little off it runs away, then it falls."""
    game: Any = gymnasium.make("CartPole-v1")
    seen, _ = game.reset(seed=seed)
    start, steps, ended, over = game.unwrapped.state.tolist(), [], False, False
    while not (ended or over):
        action = int(seen[2] + 0.3 * seen[3] + 0.02 * seen[1] * (lean == 0) > lean)
        seen, reward, ended, over, _ = game.step(action)
        steps.append([[[action]], numbers([reward]), numbers([seen])])
    return {"start": start, "steps": steps, "terminates": ended}


def spread(seed: int) -> dict[str, Any]:
    """Steers everyone toward the middle, with noise, so that they collide."""
    game = simple_spread_v4.parallel_env(N=3, local_ratio=0.5, continuous_actions=True)
    seen, _ = game.reset(seed=seed)
    start = [x for entity in game.unwrapped.world.entities for x in entity.state.p_pos.tolist()]
    rng, steps = np.random.default_rng(seed), []
    while game.agents:
        pulls = [[0, x, -x, y, -y] for x, y in (row[2:4] for row in seen.values())]
        actions = np.float32(numbers(np.clip(pulls + rng.random((3, 5)), 0, 1)))
        seen, rewards, *_ = game.step(dict(zip(game.agents, np.asarray(actions), strict=True)))
        rows = [row[:14] for row in seen.values()]  # The last four numbers are always zero.
        steps.append([numbers(actions), numbers(list(rewards.values())), numbers(rows)])
    return {"start": start, "steps": steps}


if __name__ == "__main__":
    episodes = {"pendulum": [pendulum(0), pendulum(1)], "spread": [spread(0), spread(1)]}
    episodes["cartpole"] = [cartpole(0, 0.0), cartpole(1, 0.05), cartpole(2, 1.0)]
    text = json.dumps(episodes, separators=(",", ":"))
    Path(__file__).with_name("recorded.json").write_text(text + "\n")
