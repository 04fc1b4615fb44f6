"""Fixtures that all the tests of the package and the command share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

os.environ["MPLBACKEND"] = "agg"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or JAX takes most of the GPU.

DATA = Path(folder).absolute() if (folder := os.environ.get("CUPOLA_TEST_DATA")) else None


class Command:
    """Runs the native command in the current folder."""

    path = Path(os.environ.get("CUPOLA_COMMAND", Path(sys.executable).parent / "cupola")).absolute()

    def __call__(self, *words, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run([self.path, *map(str, words)], text=True, timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words):
        return json.loads(self(*words, "--json").stdout)

    def error(self, *words, status=1, **options):
        """Its one line of complaint."""
        (line,) = self(*words, status=status, **options).stderr.splitlines()
        assert line.startswith("cupola: ")
        return line


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The command, with an empty current folder and this Python for its plots."""
    import cupola

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUPOLA_PYTHON", sys.executable)
    paths = [Path(cupola.__file__).parent.parent, *filter(None, sys.path)]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(str(Path(path).absolute()) for path in paths))
    return Command()


@pytest.fixture(scope="session")
def gpu():
    import cupola

    try:
        cupola.asarray([0], device="cuda")
    except cupola.DeviceError as error:
        # Any failure but that of finding a GPU must be seen.
        if not str(error).startswith("cannot use cuda"):
            raise
        pytest.skip(str(error))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def data():
    if DATA is None:
        pytest.skip("CUPOLA_TEST_DATA names no folder of reference data")
    return DATA


@pytest.fixture
def levels():
    """Columns of four levels, and a target that is column 4 with a bit each of columns 1 and 2."""
    X = np.random.default_rng(0).integers(0, 4, (400, 6))
    return X, X[:, 4] * 4 + (X[:, 1] & 1) * 2 + (X[:, 2] == 0)


@pytest.fixture
def frame(levels):
    X, y = levels
    return pd.DataFrame(X, columns=list("abcdef")).assign(y=y)


@pytest.fixture(scope="session")
def slow():
    """X, y and k for a selection that outlasts any test that interrupts it."""
    rows, columns = 2_000, 20_000
    cells = np.random.default_rng(0).integers(0, 64, rows + columns, dtype=np.uint8)
    X = np.lib.stride_tricks.sliding_window_view(cells, columns)[:rows]
    return X, cells[:rows] % 3, columns
