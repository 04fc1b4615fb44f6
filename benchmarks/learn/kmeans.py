"""k-means against flash-kmeans on a GPU, and against scikit-learn on the CPU."""

from functools import partial
from importlib import metadata, util
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cupola
from harness import Result, cpu_name, gpu_name, median_seconds, print_result, wanted

ITERATIONS, THREADS = 20, 2


def make_blobs(rows: int, columns: int, k: int) -> NDArray[np.float32]:
    """Each point is one of k standard normal centres, plus standard normal noise."""
    random = np.random.default_rng(0)
    centers = random.standard_normal((k, columns), dtype=np.float32)
    points = random.standard_normal((rows, columns), dtype=np.float32)
    points += centers[random.integers(0, k, rows)]
    return points


def describe(rows: int, columns: int, k: int) -> str:
    return f"blobs {rows:,} x {columns} float32, k = {k}, {ITERATIONS} iterations"


def fit(X: Any, k: int, **options: Any) -> Any:
    found = cupola.learn.kmeans(X, k, X[:k], max_iter=ITERATIONS, tol=0, **options)
    if found.iterations != ITERATIONS:
        raise SystemExit(f"it stopped after {found.iterations} iterations")
    return found


def lloyd_in_float64(X: Any, k: int) -> Any:
    """Labels by plain iterations in PyTorch, where an empty cluster takes the farthest point."""
    import torch

    points = X.double()
    centers = points[:k]
    for _ in range(ITERATIONS + 1):
        norms = centers.square().sum(1)
        parts = points.split(2**27 // k)
        labels = torch.cat([norms.addmm(part, centers.T, alpha=-2).argmin(1) for part in parts])
        members = labels.clone()
        empty = (labels.bincount(minlength=k) == 0).nonzero().ravel()
        members[(points - centers[labels]).square().sum(1).topk(len(empty)).indices] = empty
        sums = torch.zeros_like(centers).index_add_(0, members, points)
        centers = sums / members.bincount(minlength=k)[:, None]
    return labels


def on_gpu(name: str, rows: int, columns: int, k: int, reference_seconds: float) -> None:
    if not wanted(name) or not gpu_name() or not util.find_spec("torch"):
        return
    import torch

    X = torch.from_numpy(make_blobs(rows, columns, k)).cuda()
    labels = fit(X, k).labels
    if not (labels == lloyd_in_float64(X, k)).all():
        raise SystemExit(f"{name}: the labels are not those of Lloyd's method")
    result = Result(
        name,
        work=describe(rows, columns, k),
        seconds=median_seconds(partial(fit, X, k), torch.cuda.synchronize),
        peer="flash-kmeans",
        hardware=gpu_name(),
        check="every label is that of Lloyd's method in float64",
        reference_seconds=reference_seconds,
    )
    if util.find_spec("flash_kmeans"):
        from flash_kmeans import batch_kmeans_Euclid

        def run_peer(iterations: int = ITERATIONS) -> Any:
            start = X[None, :k].clone()
            return batch_kmeans_Euclid(X[None], k, iterations, 0.0, start)[0][0]

        # It returns the labels from before its last update, so one more iteration gives ours.
        differing = (run_peer(ITERATIONS + 1) != labels).double().mean().item()
        result.peer += f" {metadata.version('flash-kmeans')}"
        result.peer_seconds = median_seconds(run_peer, torch.cuda.synchronize)
        result.reference_seconds = 0
        result.check += f"; {differing:.1%} of the peer's are not"
    print_result(result)


def on_cpu(name: str, rows: int, columns: int, k: int) -> None:
    if not wanted(name):
        return
    import sklearn
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    X = make_blobs(rows, columns, k)
    ours = partial(fit, X, k, device="cpu", threads=THREADS)
    peer = partial(KMeans, k, init=X[:k], n_init=1, max_iter=ITERATIONS, tol=0)
    with threadpool_limits(THREADS):
        if not np.array_equal(ours().labels, peer().fit(X.astype(np.float64)).labels_):
            raise SystemExit(f"{name}: the labels are not scikit-learn's in float64")
        times = {
            algorithm: median_seconds(partial(peer(algorithm=algorithm).fit, X))
            for algorithm in ("lloyd", "elkan")
        }
    faster = min(times, key=times.__getitem__)
    print_result(
        Result(
            name,
            work=describe(rows, columns, k),
            seconds=median_seconds(ours),
            peer=f"scikit-learn {sklearn.__version__} {faster}, the faster of lloyd and elkan",
            peer_seconds=times[faster],
            hardware=f"{cpu_name()}, {THREADS} cores",
            check="every label is that of scikit-learn in float64",
        )
    )


if __name__ == "__main__":
    on_gpu("kmeans.wide", 1_000_000, 128, 1024, reference_seconds=34.0e-3)
    on_gpu("kmeans.narrow", 10_000_000, 16, 64, reference_seconds=28.8e-3)
    on_cpu("kmeans.cpu", 500_000, 32, 256)
