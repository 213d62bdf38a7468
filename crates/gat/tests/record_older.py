"""Saves layers of PyTorch Geometric 2.4, and their outputs, for `pytorch_geometric.rs`.

Until 2.5, a `GATConv` held its one projection as both `lin_src` and `lin_dst`.
"""

import copy
from pathlib import Path

import torch
from safetensors.torch import save_model
from torch_geometric.nn import GATConv, GATv2Conv

if __name__ == "__main__":
    torch.manual_seed(0)
    nodes = torch.randn(4, 4)
    edges = torch.tensor([(0, 1), (1, 2), (3, 2), (2, 0)]).T
    model = torch.nn.Module()
    model.gat = GATConv(4, 3, heads=2)
    model.shared = GATv2Conv(4, 3, heads=2, share_weights=True)
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.7)
    for precision in ["float16", "bfloat16", "float64"]:
        converted = copy.deepcopy(model.gat).to(getattr(torch, precision))
        model.add_module(f"in_{precision}", converted)

    model.register_buffer("nodes", nodes)
    for name, layer in list(model.named_children()):
        output = copy.deepcopy(layer).float()(nodes, edges)
        model.register_buffer(f"{name}_output", output.detach())

    # `save_model` keeps one name of a shared tensor, whereas a copied state has both.
    for name, twin in [("gat", "lin_dst"), ("shared", "lin_r")]:
        layer = copy.deepcopy(getattr(model, name))
        setattr(layer, twin, copy.deepcopy(getattr(layer, twin)))
        model.add_module(f"copied_{name}", layer)
    save_model(model, str(Path(__file__).with_name("older.safetensors")))
