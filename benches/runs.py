"""Whole runs, evaluation and checkpoints, beside Stable-Baselines3; and memory in long runs."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from peers.parts import on_best_threads, pytorch
from side_by_side import Measure, compare, heading, marl, milliseconds_each, once, ours, timed
from stable_baselines3 import DQN, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

QUIET = "run.evaluation_episodes=0"
# The `paper` preset is Stable-Baselines3's SAC.
SMALL_SAC = ["sac", "--preset=paper", "learner.network.hidden=[64,64]", "learner.batch=100", QUIET]
ROUND = {"worlds": 4, "batch": 64, "warmup": 1000, "return_steps": 1, "average_rate": 1}
PLAIN_DQN = ["dqn-cartpole", *(f"learner.{key}={value}" for key, value in ROUND.items()), QUIET]


def small_sac(**settings: Any) -> Any:
    network = {"net_arch": [64, 64]}
    return SAC("MlpPolicy", "Pendulum-v1", 1e-3, batch_size=100, policy_kwargs=network, **settings)


def plain_dqn() -> Any:
    """Four worlds, and one update for each round of them."""
    return DQN(
        "MlpPolicy",
        make_vec_env("CartPole-v1", 4),
        batch_size=64,
        learning_starts=1000,
        train_freq=1,
    )


def training(title: str, job: list[str], model: Any, steps: int) -> None:
    theirs: Measure = partial(milliseconds_each, once(lambda: model().learn(steps)), 0)
    learning = model().learn(1100 if model is plain_dqn else 110)
    theirs = on_best_threads(theirs, once(lambda: learning.learn(40, reset_num_timesteps=False)))
    job = ["train", *job, f"run.steps={steps}"]
    compare(f"{title}, {steps:,} steps", ours(*job), {"SB3": theirs}, rounds=3)


def evaluation(episodes: int) -> None:
    worlds = make_vec_env("Pendulum-v1", episodes)
    theirs = pytorch(once(partial(evaluate_policy, small_sac(), worlds, episodes)))
    job = ours("evaluate", *SMALL_SAC, f"--episodes={episodes}")
    compare(f"Evaluating that SAC, {episodes} episodes", job, {"SB3": theirs})


def checkpoints(rows: int, folder: Path) -> None:
    model, (weights, replay) = small_sac(buffer_size=rows), (folder / "model", folder / "replay")
    filled = [f"{key}={rows}" for key in ("run.steps", "learner.replay", "run.evaluate_every")]
    job = [*SMALL_SAC, *filled, f"learner.warmup={2 * rows}", "learner.worlds=100"]
    works = {
        "save": lambda: (model.save(weights), model.save_replay_buffer(replay)),
        "resume": lambda: SAC.load(weights).load_replay_buffer(replay),
    }
    for kind, work in works.items():
        title = f"Its checkpoint, {rows:,} transitions: {kind}"
        compare(title, ours(kind, *job), {"SB3": timed(once(work))})


def runs() -> None:
    heading("Runs", "Job")
    for steps in (300, 3000):
        training("SAC on `pendulum`, 2 x 64, batch 100", SMALL_SAC, small_sac, steps)
    for episodes in (10, 100):
        evaluation(episodes)
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            checkpoints(rows, Path(folder))
    for steps in (2000, 20_000):
        training("DQN on `cartpole`, 2 x 64, batch 64", PLAIN_DQN, plain_dqn, steps)


def peak_megabytes(task: str, steps: int, changes: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        peak, settings = Path(folder) / "peak", [f"--set={change}" for change in changes]
        command = [marl(), "train", task, f"--steps={steps}", *settings, f"--out={folder}/run"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.check_call(["time", "--format=%M", f"--output={peak}", *command], **quiet)  # type: ignore[arg-type]
        return int(peak.read_text()) / 1024


def memory() -> None:
    print(
        "\n### Memory\n\n| Peak of `marl train`, with a small replay | Short | Ten times as long |"
    )
    print("|---|---|---|")
    for task, steps, changes in [
        ("intercept", 20_000, ["learner.replay=50000"]),
        ("pendulum", 10_000, ["learner.replay=5000"]),
        ("grid", 100_000, ["learner.replay=50000"]),
        ("predator-prey", 300_000, []),
        ("tspd", 50_000, ["learner.imitation.kept=1000"]),
    ]:
        short, long = (peak_megabytes(task, count, changes) for count in (steps, 10 * steps))
        print(f"| `{task}`, from {steps:,} steps | {short:.0f} MB | {long:.0f} MB |", flush=True)
