"""A whole `cupola select -k 1` on a CSV file, against pandas only reading it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import cupola
from harness import Result, cpu_name, median_seconds, print_result, wanted


def make_frames() -> dict[str, tuple[str, pd.DataFrame]]:
    random = np.random.default_rng(0)
    rows = 3_000_000
    mixed = {
        0: random.integers(0, 2, rows),
        1: random.normal(size=rows).round(4),
        2: random.choice(["north", "south", "east"], rows),
    }
    levels = random.integers(0, 16, (100_000, 500))
    return {
        "read.levels": ("100,000 x 500 small integers", pd.DataFrame(levels)),
        "read.mixed": ("3,000,000 rows of an integer, a real and a text", pd.DataFrame(mixed)),
    }


def time_case(name: str, work: str, path: Path) -> None:
    program = shutil.which("cupola", path=Path(sys.executable).parent) or "cupola"
    command = [program, "select", path, "--target", "c0", "-k", "1", "--device", "cpu", "--json"]
    found = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    expected = cupola.learn.select_features(pd.read_csv(path), "c0", 1, device="cpu")
    if found["relevance"] != expected.relevance.tolist():
        raise SystemExit(f"{name} differs from what pandas read")
    print_result(
        Result(
            name,
            work=f"CSV of {work}: the whole of `cupola select -k 1`",
            seconds=median_seconds(lambda: subprocess.run(command, capture_output=True)),
            peer=f"pandas {pd.__version__} read_csv alone",
            peer_seconds=median_seconds(lambda: pd.read_csv(path)),
            hardware=f"{cpu_name()}, 2 cores",
            check="every relevance equals that of the frame pandas read",
        )
    )


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (work, frame) in make_frames().items():
            if wanted(name):
                frame.add_prefix("c").to_csv(path, index=False)
                time_case(name, work, path)


if __name__ == "__main__":
    main()
