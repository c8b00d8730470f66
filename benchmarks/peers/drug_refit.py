"""The drug model, written with PyTorch and scikit-learn, to time refitting it.

    drug_refit.py EXPRESSION RESPONSES FOLDS COUNT THREADS

FOLDS is a table or "loo". Prints the seconds for each of the first COUNT folds, after a warm-up,
and then the mean per-drug Spearman correlation of their predictions where there are enough.
Expression is taken as z-scores, and both channels learn their own gene sets.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler, normalize
from threadpoolctl import threadpool_limits

Array = Any
SETTINGS = [(0, 100), (0, 10), (0, 3), (0, 1), (0, 0.2), (0.5, 0.2), (3, 0.2), (20, 0.2)]
NEIGHBOURS, LOOP, STEPS = 15, 20.0, 40


def fill_gaps(scores: Array) -> Array:
    gaps = np.isnan(scores)
    known = np.nan_to_num(scores)
    filled = known.copy()
    for _ in range(2):
        unit = normalize(filled, axis=0)
        precision = np.linalg.inv(0.8 * unit.T @ unit + 0.2 * np.eye(unit.shape[1], dtype="f"))
        for row, gap, pull in zip(filled, gaps, -known @ precision, strict=True):
            row[gap] = np.linalg.solve(precision[np.ix_(gap, gap)], pull[gap])
    return filled


def relevance(features: Array, damped: Array) -> Array:
    weights = ((features.T @ damped) ** 2).sum(axis=1)
    return np.sqrt(weights / weights.sum())


def by_setting(train: Array, targets: Array, test: Array, wanted: Array) -> Array:
    """Predictions under each setting, for the components that `wanted` marks."""
    wide = [rbf_kernel(rows, train, gamma=0.5) for rows in (train, test)]
    radial = [0.5 * kernel + 0.75 * np.square(np.square(kernel)) for kernel in wide]
    linear = [rows @ train.T for rows in (train, test)]
    predicted = np.zeros((len(SETTINGS), len(test), targets.shape[1]), "f")
    for out, columns, (share, penalty) in zip(predicted, wanted, SETTINGS, strict=True):
        if columns.any():
            model = KernelRidge(alpha=penalty, kernel="precomputed")
            model.fit(radial[0] + share * linear[0], targets[:, columns])
            out[:, columns] = model.predict(radial[1] + share * linear[1]).reshape(len(test), -1)
    return predicted


def kernel_model(features: Array, scores: Array, test: Array) -> tuple[Array, Array, Array]:
    """Test predictions, held-out training predictions and gene weights."""
    responses = PCA()
    targets = responses.fit_transform(fill_gaps(scores))
    damped = targets / np.sqrt(1 + responses.explained_variance_ / 3)
    inner = np.zeros((len(SETTINGS), *targets.shape), "f")
    everything = np.ones((len(SETTINGS), targets.shape[1]), bool)
    for fit, held in KFold(3, shuffle=True, random_state=0).split(features):
        weighted = features * relevance(features[fit], damped[fit])
        inner[:, held] = by_setting(weighted[fit], targets[fit], weighted[held], everything)
    band = np.array([int(j).bit_length() for j in range(targets.shape[1])])
    errors = np.array([np.bincount(band, e)[band] for e in ((inner - targets) ** 2).sum(axis=1)])
    odds = np.exp(0.25 * len(targets) * (1 - errors / errors.min(axis=0))) - 0.1
    shares = normalize(odds.clip(0), norm="l1", axis=0)[:, None]
    weights = relevance(features, damped)
    final = by_setting(features * weights, targets, test * weights, shares[:, 0] > 0)
    test_scores, held_out = ((p * shares).sum(0) @ responses.components_ for p in (final, inner))
    return test_scores, held_out, weights


def set_scores(features: Array, sets: Array) -> Array:
    ranks = stats.rankdata(-features, axis=1, method="ordinal")
    members = np.zeros((len(sets), features.shape[1]), "f")
    np.put_along_axis(members, sets, 1, axis=1)
    return ((300 - ranks).clip(0) * (features > 0)).astype("f") @ members.T


def strongest(matrix: Array, count: int) -> Array:
    dense = matrix.toarray()
    floor = np.partition(dense, -count, axis=1)[:, [-count]]
    return sparse.csr_matrix(dense * (dense >= floor))


def transition(index: NearestNeighbors) -> Array:
    graph = index.kneighbors_graph(mode="distance").tocoo()
    near = np.asarray(graph.sum(axis=1)).ravel() / NEIGHBOURS
    widths = (near[graph.row] + near[graph.col] + graph.data) / 6
    graph.data = stats.norm.pdf(graph.data, scale=widths)
    return (normalize(graph, norm="l1") + sparse.identity(graph.shape[0])) / 2


def graphs_of(first: Array, second: Array) -> list[Array]:
    """The normalised adjacency and PPMI graphs of two fused views."""
    fused = sum(
        strongest(a @ b, 2 * NEIGHBOURS) @ a.T for a, b in [(first, second), (second, first)]
    )
    edges = strongest(sparse.triu(fused, 1) + sparse.tril(fused, -1), NEIGHBOURS)
    adjacency = ((edges + edges.T) > 0).astype("f")
    random, degree = np.random.default_rng(0), np.diff(adjacency.indptr)
    start: Array = np.repeat(np.arange(len(degree)), 12)
    at = start
    counts = sparse.csr_matrix(adjacency.shape)
    for _ in range(2):
        at = adjacency.indices[adjacency.indptr[at] + random.integers(degree[at])]
        counts += sparse.csr_matrix((np.ones(len(at)), (start, at)), adjacency.shape)
    ppmi = (counts + counts.T).tocoo()
    totals = np.asarray(ppmi.sum(axis=1)).ravel()
    ppmi.data = np.log(ppmi.data * totals.sum() / totals[ppmi.row] / totals[ppmi.col]).clip(0)
    made = []
    for graph in (adjacency, ppmi):
        looped = graph + LOOP * sparse.identity(len(degree))
        scale = sparse.diags(np.asarray(looped.sum(axis=1)).ravel() ** -0.5)
        made.append(torch.from_numpy((scale @ looped @ scale).astype("f").toarray()).to_sparse())
    return made


def train_network(graphs: list[Array], inputs: Array, scores: Array) -> list[Array]:
    """The first layer, the own path, and each channel's second layer and head."""
    mask, targets = torch.from_numpy(~np.isnan(scores)), torch.from_numpy(np.nan_to_num(scores))
    width, drugs = inputs.shape[1], scores.shape[1]
    first, *rest = (
        torch.nn.init.xavier_uniform_(torch.empty(shape, requires_grad=True))
        for shape in [(width, 32), (32, 16), (32, 16), (16, drugs), (16, drugs)]
    )
    own = torch.zeros(width, drugs, requires_grad=True)
    measured = float(mask.sum())
    adam = torch.optim.Adam([first, own, *rest], 0.035, eps=1e-6, weight_decay=192 / measured)
    rates = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: min(1, 2 - 2 * step / STEPS))
    hops = [graph @ inputs for graph in graphs]
    for _ in range(STEPS):
        hidden = [torch.dropout(torch.relu(hop @ first), 0.2, True) for hop in hops]
        embedded = [torch.relu(graphs[b] @ (hidden[b] @ rest[b // 2])) for b in range(4)]
        heads = [embedded[b] @ rest[2 + b // 2] for b in range(4)]
        output = heads[0] + heads[2]
        loss: Array = sum((((p - targets) * mask) ** 2).sum() for p in (output, inputs @ own))
        loss = loss / measured
        loss = 0.9 * (loss + 0.3 * sum(((output - 2 * p) ** 2).mean() for p in heads[1::2]))
        for graph, u in zip(graphs[::2], embedded[::2], strict=True):
            loss += 0.1 * (u * (u @ (u.T @ u) / len(u) - 2 * (graph @ u))).mean()
        adam.zero_grad()
        loss.backward()
        adam.step()
        rates.step()
    return [weights.detach() for weights in (first, own, *rest)]


def graph_model(features: Array, scores: Array, test: Array, weights: Array) -> Array:
    components = PCA(94, svd_solver="randomized", iterated_power=3, random_state=0)
    loadings = 8 * weights[:, None] * components.fit(features * weights).components_.T
    both, count = np.vstack([features, test]), len(features)
    points = both @ loadings
    unit = normalize(loadings)
    near = np.argsort(-unit[np.argsort(-weights)[:300]] @ unit.T, axis=1)[:, :25]
    ends = np.argsort(np.vstack([loadings.T[:30], -loadings.T[:30]]), axis=1)[:, :30]
    expression = transition(NearestNeighbors(n_neighbors=NEIGHBOURS).fit(normalize(points[:count])))
    graphs, neighbours = [], []
    for sets in (near, ends):
        activity = set_scores(both, sets)
        channel = PCA(30, random_state=0).fit(activity[:count]).transform(activity)
        view = normalize(np.hstack([normalize(points), 0.5 * normalize(channel)]))
        index = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(view[:count])
        graphs += graphs_of(expression, transition(index))
        neighbours.append(index.kneighbors(view[count:], return_distance=False))
    inputs = torch.from_numpy(np.hstack([points, np.ones((len(both), 1))]).astype("f"))
    first, own, *rest = train_network(graphs, inputs[:count], scores)
    sent, share, output = inputs @ first, LOOP / (LOOP + 1.4 * NEIGHBOURS), 0
    for c, rows in enumerate(neighbours):
        hidden = torch.relu(share * sent[count:] + (1 - share) * sent[rows].mean(1))
        messages = torch.relu(graphs[2 * c] @ sent[:count]) @ rest[c]
        embedded = torch.relu(share * hidden @ rest[c] + (1 - share) * messages[rows].mean(1))
        output = output + embedded @ rest[2 + c]
    return (0.6 * inputs[count:] @ own + 0.4 * output).numpy()


def refit(expression: Array, responses: Array, test: Array) -> Array:
    """The test lines' predictions and bounds, less the training mean."""
    scaler = StandardScaler().fit(expression)
    features, test = (scaler.transform(rows).clip(-3, 3) for rows in (expression, test))
    ranks = stats.rankdata(responses, axis=0, nan_policy="omit")
    scores = stats.norm.ppf(ranks / (np.isfinite(ranks).sum(axis=0) + 1)).astype("f")
    kernel, held_out, weights = kernel_model(features, scores, test)
    combined = 0.75 * kernel + 0.25 * graph_model(features, scores, test, weights)
    errors = np.sqrt(np.nanmean((scores - held_out) ** 2, axis=0))
    offsets = stats.norm.ppf([0.05, 0.95, *np.linspace(0.02, 0.98, 25)])
    result = np.empty((3, *combined.shape))
    for drug, values in enumerate(responses.T):
        ordered = np.sort(values[np.isfinite(values)])
        knots = np.sort(scores[np.isfinite(values), drug])
        spread = combined[:, [drug]] + errors[drug] * offsets
        drawn = np.interp(spread, knots, ordered - ordered.mean())
        result[:, :, drug] = drawn[:, 2:].mean(axis=1), drawn[:, 0], drawn[:, 1]
    return result


def main() -> None:
    expression = pd.read_csv(sys.argv[1], index_col=0)
    responses = pd.read_csv(sys.argv[2], index_col=0).loc[expression.index]
    folds = np.arange(len(expression))
    if sys.argv[3] != "loo":
        folds = pd.read_csv(sys.argv[3], index_col=0).loc[expression.index].fold.to_numpy()
    x, y = expression.to_numpy("f"), responses.to_numpy("f")
    predicted, seconds = responses * np.nan, []
    for fold in [0, *range(int(sys.argv[4]))]:
        start = time.perf_counter()
        predicted[folds == fold] = refit(x[folds != fold], y[folds != fold], x[folds == fold])[0]
        seconds.append(time.perf_counter() - start)
    scored = predicted.notna().any(axis=1).sum() >= 100
    spearman = predicted.corrwith(responses, method="spearman").mean() if scored else None
    print(json.dumps({"seconds": seconds[1:], "drug_spearman": spearman}))


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[5]))
    with threadpool_limits(int(sys.argv[5])):
        main()
