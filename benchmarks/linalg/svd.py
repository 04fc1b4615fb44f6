"""Randomized SVD against PyTorch on a GPU and scikit-learn on the CPU, at equal accuracy."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import cupola
from harness import Result, cpu_name, gpu_name, median_seconds, print_result, wanted

RANK, THREADS = 512, 2

# The case, rows, columns, type, k and the error allowed, which is about the peer's with k + 10
# vectors and two iterations.
FIXED = [
    ("svd.tall", 100_000, 5000, "float32", 50, 2.4e-2),
    ("svd.tall.f64", 100_000, 5000, "float64", 50, 2.4e-2),
    ("svd.square", 4096, 4096, "float32", 100, 5.4e-2),
]


def spectrum(rows: int, columns: int, load: Callable[[Any], Any] = np.asarray) -> Any:
    """The sum of u_j v_j' / j over DCT-II vectors, in float64 where `load` puts it."""
    ranks = np.arange(1, RANK + 1)

    def cosines(size: int) -> Any:
        return np.sqrt(2 / size) * np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, ranks))

    return load(cosines(rows)) @ load(cosines(columns) / ranks).T


def error_of(values: Any) -> float:
    found = np.array(values.tolist())
    return float(np.abs(found * np.arange(1, len(found) + 1) - 1).max())


def checked(name: str, run: Callable[[], Any], allowed: float) -> float:
    error = error_of(run().s)
    if not error <= allowed:
        raise SystemExit(f"{name}: the error is {error:.1e}, over {allowed:.1e}")
    return error


def time_on_cpu() -> None:
    import sklearn
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import ThreadpoolController

    A, k = spectrum(20_000, 2000).astype(np.float32), 50
    errors = [error_of(randomized_svd(A, k, random_state=seed)[1]) for seed in range(5)]
    # NumPy and SciPy each bring a pool of threads, and the two can slow each other.
    pools = ThreadpoolController().select(user_api="blas").lib_controllers
    peer_times = []
    for counts in product((1, THREADS), repeat=len(pools)):
        for pool, count in zip(pools, counts, strict=True):
            pool.set_num_threads(count)
        peer_times.append(median_seconds(partial(randomized_svd, A, k, random_state=0)))
    allowed = float(np.median(errors))
    ours = partial(cupola.linalg.randomized_svd, A, k, device="cpu", threads=THREADS)
    error = checked("svd.cpu", ours, allowed)
    print_result(
        Result(
            "svd.cpu",
            work="spectrum 20,000 x 2000 float32, k = 50, the defaults of both",
            seconds=median_seconds(ours),
            peer=f"scikit-learn {sklearn.__version__} randomized_svd, its best use of threads",
            peer_seconds=min(peer_times),
            hardware=f"{cpu_name()}, {THREADS} cores",
            check=f"largest singular value error {error:.1e}, peer {allowed:.1e}",
        )
    )


def time_on_gpu(name: str, A: Any, k: int, allowed: float, peer: Any, **options: int) -> None:
    """`peer` has the number of vectors and of iterations for PyTorch."""
    import torch

    ours = partial(cupola.linalg.randomized_svd, A, k, **options)
    theirs = partial(torch.svd_lowrank, A, *peer)
    error = checked(name, ours, allowed)
    settings = ", ".join(f"{key}={value}" for key, value in options.items()) or "our defaults"
    print_result(
        Result(
            name,
            work=f"spectrum {A.shape[0]:,} x {A.shape[1]} float{8 * A.element_size()}, k = {k}, "
            f"within {allowed:.1e}; {settings}",
            seconds=median_seconds(ours, torch.cuda.synchronize),
            peer=f"torch {torch.__version__} svd_lowrank, q={peer[0]}, niter={peer[1]}",
            peer_seconds=median_seconds(theirs, torch.cuda.synchronize),
            hardware=gpu_name(),
            check=f"largest singular value error {error:.1e}, peer {error_of(theirs()[1][:k]):.1e}",
        )
    )


def fastest_setting(A: Any, k: int, allowed: float) -> tuple[int, int]:
    """Of the peer's widths, each with the fewest iterations that are accurate enough."""
    import torch

    seconds = {}
    for width in (128, 160, 192, 256, 320, 384, 512):
        for iterations in range(12):
            run = partial(torch.svd_lowrank, A, width, iterations)
            if error_of(run()[1][:k]) <= allowed:
                seconds[width, iterations] = median_seconds(run, torch.cuda.synchronize)
                break
    return min(seconds, key=seconds.__getitem__)


def time_gpu_cases() -> None:
    import torch

    torch.manual_seed(0)
    load = partial(torch.as_tensor, device="cuda")
    for name, rows, columns, dtype, k, allowed in FIXED:
        if wanted(name):
            A = spectrum(rows, columns, load).to(getattr(torch, dtype))
            time_on_gpu(name, A, k, allowed, (k + 10, 2), iterations=2, oversampling=-k % 16)
    if wanted("svd.default"):
        A = spectrum(100_000, 5000, load).float()
        time_on_gpu("svd.default", A, 100, 1e-4, fastest_setting(A, 100, 1e-4))


if __name__ == "__main__":
    if gpu_name():
        time_gpu_cases()
    if wanted("svd.cpu"):
        time_on_cpu()
