"""Feature selection on the CPU against praznik. It needs an Rscript on PATH that has praznik."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import cupola
from harness import Result, cpu_name, median_seconds, print_result, wanted

ROWS, FEATURES, PICKS, THREADS = 100_000, 500, 20, 2


def make_table() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Uniform levels, except that up to a tenth of a feature's cells show the class."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, ROWS, dtype=np.uint8)
    X = random.integers(0, 16, (ROWS, FEATURES), dtype=np.uint8)
    follows = random.random(X.shape, dtype=np.float32) < random.random(FEATURES) / 10
    return np.where(follows, X % 8 + 8 * y[:, None], X), y


def has_praznik() -> bool:
    check = ["Rscript", "-e", "library(praznik)"]
    return (
        bool(shutil.which("Rscript")) and not subprocess.run(check, capture_output=True).returncode
    )


def run_praznik(X: NDArray[np.uint8], y: NDArray[np.uint8]) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "X").write_bytes(X.tobytes("F"))
        Path(folder, "y").write_bytes(y.tobytes())
        script = Path(__file__).with_name("praznik.R")
        command = ["Rscript", script, folder, *map(str, (ROWS, PICKS, THREADS))]
        lines = subprocess.check_output(command, text=True).splitlines()
    return {name: words for name, *words in map(str.split, lines)}


def main() -> None:
    if not wanted("select.cpu") or not has_praznik():
        return
    X, y = make_table()
    peer = run_praznik(X, y)
    times = {}
    error = 0.0
    for method in ("mrmr", "jmi", "disr"):
        select = partial(
            cupola.learn.select_features, X, y, PICKS, method, device="cpu", threads=THREADS
        )
        seconds, *numbers = map(float, peer[method])
        picks, scores = np.split(np.array(numbers), 2)
        # praznik counts in nats, and DISR's scores after the first are ratios.
        scores[: 1 if method == "disr" else PICKS] /= np.log(2)
        found = select()
        error = max(error, np.abs(found.scores - scores).max())
        if not np.array_equal(found.indices, picks) or not error < 1e-9:
            raise SystemExit(f"{method} differs from praznik")
        times[method] = (median_seconds(select), seconds)
    worst = min(times, key=lambda method: times[method][1] / times[method][0])
    print_result(
        Result(
            "select.cpu",
            work=f"100,000 x 500, 16 levels, uint8 by rows, 2 classes, 20 picks; {worst}, "
            "the worst of the three methods",
            seconds=times[worst][0],
            peer=f"praznik {peer['version'][0]}",
            peer_seconds=times[worst][1],
            hardware=f"{cpu_name()}, {THREADS} cores",
            check=f"the peer's 20 picks for each method; scores within {error:.1e}",
        )
    )


if __name__ == "__main__":
    main()
