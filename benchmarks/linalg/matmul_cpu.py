"""Batched products on two cores against numpy.matmul. Both sides allocate their result."""

import os
from functools import partial
from statistics import geometric_mean

from harness import Result, cpu_name, median_seconds, print_result, wanted

os.environ["OPENBLAS_NUM_THREADS"] = "2"

import numpy as np

import cupola


def main() -> None:
    if not wanted("matmul.cpu"):
        return
    ours, theirs = [], []
    for n in (3, 4, 8, 16):
        a, b = np.random.default_rng(n).uniform(-1, 1, (2, 100_000, n, n))
        multiply = partial(cupola.linalg.matmul_batched, a, b, device="cpu", threads=2)
        if not np.abs(multiply() - a @ b).max() <= n * np.finfo(float).eps:
            raise SystemExit(f"the products of {n} x {n} differ from NumPy's")
        ours.append(median_seconds(multiply))
        theirs.append(median_seconds(partial(np.matmul, a, b)))
    print_result(
        Result(
            "matmul.cpu",
            work="100,000 float64 products, geometric mean over n = 3, 4, 8, 16",
            seconds=geometric_mean(ours),
            peer=f"NumPy {np.__version__} matmul",
            peer_seconds=geometric_mean(theirs),
            hardware=f"{cpu_name()}, 2 cores",
            check="every cell within n epsilon of the peer's",
        )
    )


if __name__ == "__main__":
    main()
