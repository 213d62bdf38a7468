"""Records PyTorch Geometric's outputs and gradients for `pytorch_geometric.rs`."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

# PyTorch Geometric 2.8 still calls this when it is imported.
torch.jit.script = lambda function: function  # type: ignore[assignment,attr-defined,unused-ignore]
from torch_geometric.nn import GATConv, GATv2Conv  # noqa: E402

SOURCES, TARGETS, OUTPUTS = 7, 5, 3
CASES: dict[str, dict[str, Any]] = {
    "plain": {},
    "heads": {"heads": 4, "negative_slope": 0.1, "add_self_loops": False},
    "averaged": {"heads": 3, "concat": False, "residual": True, "bias": False},
    "edges": {"heads": 2, "edge_dim": 2, "residual": True},
    "bipartite": {"heads": 2, "edge_dim": 2, "residual": True, "add_self_loops": False},
    "shared": {"heads": 2, "share_weights": True},
}


def record(kind: Any, name: str, options: dict[str, Any]) -> dict[str, torch.Tensor]:
    bipartite = name == "bipartite"
    layer = kind((4, 6) if bipartite else 4, OUTPUTS, **options)
    for weights in layer.parameters():
        torch.nn.init.normal_(weights, std=0.7)

    # No edge repeats, so that a padded batch can hold the graph. Node 1 has a loop; 0 no edge in.
    connected = torch.rand(TARGETS if bipartite else SOURCES, SOURCES) < 0.4
    connected[1, 1], connected[0] = True, False
    pairs = connected.nonzero().flip(1)
    pairs = pairs[torch.randperm(len(pairs))].T
    inputs = {"nodes": torch.randn(SOURCES, 4, requires_grad=True)}
    if bipartite:
        inputs["targets"] = torch.randn(TARGETS, 6, requires_grad=True)
    if "edge_dim" in options:
        inputs["edges"] = torch.randn(pairs.shape[1], 2, requires_grad=True)

    nodes = (inputs["nodes"], inputs["targets"]) if bipartite else inputs["nodes"]
    output, (used, attention) = layer(
        nodes, pairs, inputs.get("edges"), return_attention_weights=True
    )
    above = torch.randn_like(output)
    output.backward(above)

    tensors = {"pairs": pairs.T, "used": used.T, "attention": attention}
    tensors |= {"output": output, "above": above, **inputs}
    tensors |= {f"{key}_gradient": value.grad for key, value in inputs.items()}
    tensors |= {f"layer.{key}": value for key, value in layer.state_dict().items()}
    tensors |= {f"gradient.{key}": value.grad for key, value in layer.named_parameters()}
    return {key: value.detach().float().contiguous().clone() for key, value in tensors.items()}


if __name__ == "__main__":
    torch.manual_seed(0)
    recorded = {
        f"{version}-{name}.{key}": value
        for version, kind in [("gat", GATConv), ("v2", GATv2Conv)]
        for name, options in CASES.items()
        if (version, name) != ("gat", "shared")
        for key, value in record(kind, name, options).items()
    }
    save_file(recorded, Path(__file__).with_name("recorded.safetensors"))
