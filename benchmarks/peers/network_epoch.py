"""Seconds for a full-graph epoch of the graph network in PyTorch, with the first hop precomputed.

network_epoch.py CELLS TYPES DEVICE

The network and its loss are priorgraph's at their default widths. The graphs are random, with the
degree of real ones and with edges between nearby vertices.
"""

import sys
import time
from typing import Any

import torch
from torch.nn import functional

INPUTS, HIDDEN, EMBEDDING, BRANCHES = 63, 32, 32, 4
DEGREE, REACH = 24, 2_000
WARM_UP, TIMED = 2, 5


class Propagate(torch.autograd.Function):  # type: ignore[misc]
    """The graphs stand for symmetric ones, so no transpose is formed for the gradient."""

    @staticmethod
    def forward(context: Any, graph: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        context.graph = graph
        return graph @ x

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, context.graph @ gradients[0].contiguous()


def random_graph(cells: int) -> torch.Tensor:
    near = torch.arange(cells)[:, None] + torch.randint(-REACH, REACH, (cells, DEGREE))
    columns = (near % cells).sort().values.flatten().int()
    offsets = torch.arange(0, cells * DEGREE + 1, DEGREE).int()
    return torch.sparse_csr_tensor(
        offsets, columns, torch.full(columns.shape, 1 / DEGREE), (cells, cells)
    )


def main(cells: int, types: int, device: str) -> None:
    torch.set_default_device(device)
    inputs, labels = torch.randn(cells, INPUTS), torch.randint(types, (cells,))
    graphs = [random_graph(cells) for _ in range(BRANCHES)]
    hops = [graph @ inputs for graph in graphs]
    shapes = [(INPUTS, HIDDEN), (INPUTS, types), *[(HIDDEN, EMBEDDING), (EMBEDDING, types)] * 2]
    weights = [(0.1 * torch.randn(shape)).requires_grad_() for shape in shapes]
    first, own, seconds, heads = weights[0], weights[1], weights[2::2], weights[3::2]
    optimiser = torch.optim.Adam(weights, 0.01, weight_decay=1e-3)

    def epoch() -> float:
        embeddings = []
        for branch, (graph, hop) in enumerate(zip(graphs, hops, strict=True)):
            hidden = functional.dropout((hop @ first).relu(), 0.2)
            embeddings.append(Propagate.apply(graph, hidden @ seconds[branch // 2]).relu())
        output = embeddings[0] @ heads[0] + embeddings[2] @ heads[1]
        loss = functional.cross_entropy(output, labels) + functional.cross_entropy(
            inputs @ own, labels
        )
        shares = output.softmax(1)
        for channel, head in enumerate(heads):
            adjacent, walked = embeddings[2 * channel : 2 * channel + 2]
            loss = loss + 0.3 * (shares - (2 * walked @ head).softmax(1)).square().sum() / cells
            over_edges = (adjacent * Propagate.apply(graphs[2 * channel], adjacent)).sum() / cells
            over_pairs = (adjacent.T @ adjacent / cells).square().sum()
            loss = loss + 0.1 * (over_pairs - 2 * over_edges) / EMBEDDING
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        # Reading the loss waits for the device.
        return float(loss.detach())

    for _ in range(WARM_UP):
        epoch()
    start = time.perf_counter()
    for _ in range(TIMED):
        epoch()
    print((time.perf_counter() - start) / TIMED)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
