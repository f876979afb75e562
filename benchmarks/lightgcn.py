"""PyG's LightGCN on a folder of users and items, scored as `tfgraph train link` scores itself.

    python -m benchmarks.lightgcn --data=$TFGRAPH_DATA/benchmarks/lastfm --seeds=3

It has the paper's 64 dimensions, 3 layers and BPR loss. A tenth of the training rows chooses the
number of epochs; each seed then trains for that long on all of them.
"""

import argparse
import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch_geometric.nn import LightGCN
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor, to_undirected

from benchmarks.accuracy import summary
from tfgraph.data.link_folders import read_user_items
from tfgraph.graphs.pairs import hold_out, is_among
from tfgraph.graphs.user_items import UserItemGraph, Wanted
from tfgraph.tasks.ranking import recommendation_metrics

K, BATCH_SIZE, LEARNING_RATE, EPOCHS_A_CHECK, PATIENCE = 20, 16384, 0.02, 20, 3


def embeddings_by_check(graph: UserItemGraph, taken: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Trains without end, and yields the embeddings every EPOCHS_A_CHECK epochs."""
    torch.manual_seed(seed)
    rng, users = np.random.default_rng(seed), len(graph.users)
    size = users + len(graph.items)
    edges = to_undirected(torch.from_numpy(taken.T).long())
    # Normalised once and in CSR form, which is PyG's fastest way.
    adjacency = to_torch_csr_tensor(*gcn_norm(edges, None, size, add_self_loops=False), size)
    model = LightGCN(size, 64, 3, normalize=False)
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE)
    while True:
        for _ in range(EPOCHS_A_CHECK):
            for batch in np.array_split(rng.permutation(taken), -(-len(taken) // BATCH_SIZE)):
                rivals = np.stack([batch[:, 0], rng.integers(users, size, len(batch))], 1)
                kept = ~is_among(rivals, taken)
                pairs = torch.from_numpy(np.concatenate([batch[kept], rivals[kept]]).T)
                loss = model.recommendation_loss(*model(adjacency, pairs).chunk(2), pairs.flatten())
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
        yield model.get_embedding(adjacency).detach().numpy()


def score(
    embeddings: np.ndarray, users: int, taken: np.ndarray, wanted: Wanted
) -> dict[str, float]:
    scores = embeddings[:users] @ embeddings[users:].T
    scores[taken[:, 0], taken[:, 1] - users] = -np.inf
    ranked = torch.from_numpy(scores[wanted.users]).topk(K).indices.numpy() + users
    return recommendation_metrics(np.where(wanted.users[:, None] < 0, -1, ranked), wanted.truth)


def choose_checks(graph: UserItemGraph) -> int:
    train, valid = (
        graph.taken[part] for part in hold_out(len(graph.taken), [0.1], np.random.default_rng(0))
    )
    wanted, recalls = graph.wanted(graph.rows(valid)), []
    for embeddings in embeddings_by_check(graph, train, 0):
        recalls.append(score(embeddings, len(graph.users), train, wanted)[f"recall@{K}"])
        print(f"epoch {len(recalls) * EPOCHS_A_CHECK}: validation recall {recalls[-1]:.4f}")
        if len(recalls) - np.argmax(recalls) > PATIENCE:
            break
    return int(np.argmax(recalls)) + 1


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", required=True, help="A folder with train.tsv and test.tsv.")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    data = read_user_items(arguments.data)
    graph = UserItemGraph(data)
    checks, wanted, results = choose_checks(graph), graph.wanted(data.test), []
    for seed in range(arguments.seeds):
        training = embeddings_by_check(graph, graph.taken, seed)
        embeddings = next(itertools.islice(training, checks - 1, None))
        results.append({"test": score(embeddings, len(graph.users), graph.taken, wanted)})
    print(*summary(results, ["test"]), sep="\n")


if __name__ == "__main__":
    main()
