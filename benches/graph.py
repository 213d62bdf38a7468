"""Graph attention beside PyTorch Geometric: a layer on a million edges, and an epoch on Cora."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from side_by_side import compare, heading, ours, timed

# PyTorch Geometric 2.8 still calls this when it is imported.
torch.jit.script = lambda function: function  # type: ignore[assignment,attr-defined,unused-ignore]
from torch_geometric.nn import GATConv, GATv2Conv  # noqa: E402
from torch_geometric.utils import add_self_loops  # noqa: E402


def compare_with(title: str, arguments: list[str], work: Any) -> None:
    compare(title, ours(*arguments, name="graph"), {"PyG": timed(work)}, rounds=3)


def compare_layer(v2: bool, nodes: int, edges: int, heads: int, width: int) -> None:
    # Its loops are added and its edges sorted once, outside the timing, as ours are.
    layer = (GATv2Conv if v2 else GATConv)(64, width, heads, add_self_loops=False)
    pairs, _ = add_self_loops(torch.randint(nodes, (2, edges)), num_nodes=nodes)
    pairs = pairs[:, pairs[1].argsort()]
    features = torch.rand(nodes, 64)

    def work() -> int:
        layer.zero_grad()
        layer(features.detach().requires_grad_(), pairs).sum().backward()
        return 1

    sizes = [f"--nodes={nodes}", f"--edges={edges}", f"--heads={heads}", f"--width={width}"]
    title = f"GAT{'v2' * v2}, {heads} heads of {width}, {nodes:,} nodes, {edges:,} edges"
    compare_with(title, ["layer", *sizes, *["--v2"] * v2], work)


def compare_epoch(folder: Path) -> None:
    def table(name: str, kind: type) -> Any:
        return np.loadtxt(folder / name, kind, delimiter=",", skiprows=1)

    rows = [list(map(int, line.split())) for line in (folder / "features.txt").open()]
    features = torch.zeros(len(rows), 1 + max(max(row[1:], default=0) for row in rows))
    for node, *ones in rows:
        features[node, ones] = 1 / max(len(ones), 1)
    pairs = torch.tensor(table("edges.csv", int).T)
    pairs, _ = add_self_loops(torch.cat([pairs, pairs.flip(0)], 1), num_nodes=len(rows))
    labels, split = torch.tensor(table("labels.csv", int)[:, 1]), table("split.csv", str)[:, 1]
    train, validation = (torch.tensor(np.flatnonzero(split == name)) for name in ("train", "val"))

    options = {"dropout": 0.6, "add_self_loops": False}
    hidden = GATConv(features.shape[1], 8, 8, **options)
    output = GATConv(64, int(labels.max()) + 1, **options)
    layers = torch.nn.ModuleList([hidden, output])
    adam = torch.optim.Adam(layers.parameters(), 0.005, weight_decay=5e-4, fused=True)

    def logits(training: bool) -> Any:
        layers.train(training)
        middle = F.elu(hidden(F.dropout(features, 0.6, training), pairs))
        return output(F.dropout(middle, 0.6, training), pairs)

    def work() -> int:
        adam.zero_grad()
        F.cross_entropy(logits(True)[train], labels[train]).backward()
        adam.step()
        with torch.no_grad():
            scores = logits(False)[validation]
            F.cross_entropy(scores, labels[validation]).item()
            (scores.argmax(1) == labels[validation]).float().mean().item()
        return 1

    compare_with(f"An epoch on {folder.name.title()}", ["epoch", str(folder.resolve())], work)


def graphs(data: Path | None) -> None:
    heading("Graph attention", "Job")
    compare_layer(False, 100_000, 1_000_000, 8, 8)
    compare_layer(True, 100_000, 1_000_000, 8, 8)
    compare_layer(False, 5_000, 50_000, 3, 20)
    if data:
        compare_epoch(data / "graphs/cora")
