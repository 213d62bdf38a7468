"""Each learner's update, and one action, beside PyTorch."""

import os
from collections.abc import Callable

import numpy as np
import torch
from peers.actor_critic import a3c, ddpg
from peers.dqn import dqn
from peers.parts import TRANSITIONS, Sizes, Update, mlp, pytorch
from peers.routing import routing
from peers.sac import sac
from peers.schednet import schednet
from side_by_side import compare, heading, once, ours, run_bench, timed

# One world's step between many updates, so that the updates are what is timed.
REPLAYED = [f"learner.warmup={TRANSITIONS}", "learner.worlds=1", "learner.updates_per_round=8"]
CREW = ["learner.return_steps=1", "learner.updates_per_round=8"]
IMITATED = ["learner.imitation.attempts_per_stop=1", "learner.imitation.reuse=1000"]
UNTUNED = [
    ([48], 100),
    ([200, 200, 200], 100),
    ([512, 512], 100),
    ([48] * 4, 1000),
    ([512] * 4, 1000),
]

Case = tuple[str, list[str]]


def untuned(layers: str, batch: str, share: int = 1) -> list[Case]:
    return [
        (
            f"{len(hidden)} x {hidden[0]}, batch {rows}",
            [f"learner.network.{layers}={hidden}", f"learner.{batch}={rows // share}"],
        )
        for hidden, rows in UNTUNED
    ]


def routing_case(width: int, layers: int, stops: int) -> Case:
    sizes = {"width": width, "layers": layers, "feed_forward": 2 * width}
    changes = [f"learner.network.{name}={size}" for name, size in sizes.items()]
    batch = [f"game.nodes={stops}", f"learner.imitation.batch={max(320 // stops, 4)}"]
    return f"{layers} x {width}, {stops} stops", changes + batch


PRESETS: list[Case] = [("`default`", []), ("`paper`", ["--preset=paper"])]
MLPS = untuned("hidden", "batch")
ROUTING = [
    routing_case(*sizes) for sizes in [(48, 1, 10), (48, 4, 100), (200, 2, 20), (512, 3, 20)]
]
LEARNERS: dict[str, tuple[str, Callable[[Sizes], Update], list[str], list[Case]]] = {
    "gat-sac": ("GAT+SAC", sac, REPLAYED, PRESETS + MLPS),
    "sac": ("SAC", sac, REPLAYED, PRESETS + MLPS),
    "dqn": ("DQN", dqn, REPLAYED, PRESETS + MLPS),
    "ddpg": ("DDPG", ddpg, REPLAYED, PRESETS[:1] + MLPS),
    "a3c": (
        "A3C, one worker",
        a3c,
        ["learner.workers=1"],
        PRESETS[:1] + untuned("hidden", "worlds", 8),
    ),
    "schednet": ("SchedNet", schednet, CREW, PRESETS + untuned("selector", "batch")),
    "lstm": ("Routing", routing, IMITATED, PRESETS[:1] + ROUTING),
}


def updates() -> None:
    heading("Updates", "One update")
    for algorithm in os.environ.get("LEARNERS", " ".join(LEARNERS)).split():
        name, peer, shared, cases = LEARNERS[algorithm]
        for case, changes in cases:
            job = ["update", algorithm, *shared, *changes]
            sizes = run_bench("speed", [*job, "--seconds=0"])
            peers = {"PyTorch": pytorch(peer(sizes))}
            if algorithm == "gat-sac" and (case, changes) in PRESETS:
                peers["`torch.compile`"] = timed(sac(sizes, compiled=True))
            compare(f"{name}, {case}", ours(*job), peers)


def actions() -> None:
    heading("Actions", "One action, from numbers to numbers")
    observation = np.array([0.6, 0.8, -1.0], np.float32)
    for hidden in ([48], [256, 256], [200] * 4, [512] * 3):
        network = mlp(3, *hidden, 2)
        act = once(lambda n=network: n(torch.from_numpy(observation))[:1].tanh().numpy())  # type: ignore[misc]
        job = ours("act", "sac", f"learner.network.hidden={hidden}")
        with torch.inference_mode():
            compare(f"{len(hidden)} x {hidden[0]}", job, {"PyTorch": pytorch(act)})
