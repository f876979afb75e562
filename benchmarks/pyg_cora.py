"""A two-layer GCN on Cora, as a PyG user would write it: the peer of `tfgraph train node`.

python -m benchmarks.pyg_cora $TFGRAPH_DATA/benchmarks/cora
"""

import sys
from pathlib import Path

import numpy as np
import scipy.sparse
import torch
from torch.nn import functional
from torch_geometric import nn, utils


def main(folder: Path) -> None:
    def rows(name: str, kind: type = int) -> np.ndarray:
        return np.loadtxt(folder / f"{name}.tsv.gz", kind, skiprows=1)

    x = torch.tensor(scipy.sparse.load_npz(folder / "features.npz").toarray())
    x, edges = functional.normalize(x, 1), utils.to_undirected(torch.tensor(rows("edges").T))
    y, (nodes, parts) = torch.tensor(rows("labels")[:, 1]), rows("split", str).T
    train, valid, test = (nodes[parts == part].astype(int) for part in ("train", "val", "test"))
    first, second = nn.GCNConv(x.shape[1], 16), nn.GCNConv(16, int(y.max()) + 1)
    groups = [{"params": first.parameters(), "weight_decay": 5e-4}, {"params": second.parameters()}]
    optimizer = torch.optim.Adam(groups, 0.01)

    def forward(training: bool) -> torch.Tensor:
        hidden = first(functional.dropout(x, 0.5, training), edges).relu()
        return second(functional.dropout(hidden, 0.5, training), edges)

    accuracies = []
    for _ in range(200):
        optimizer.zero_grad()
        functional.cross_entropy(forward(True)[train], y[train]).backward()
        optimizer.step()
        with torch.no_grad():
            right = (forward(False).argmax(1) == y).float()
        accuracies.append([right[part].mean().item() for part in (valid, test)])
    print(max(accuracies, key=lambda pair: pair[0])[1])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
