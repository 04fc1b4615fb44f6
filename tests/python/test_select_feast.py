"""FEAST's picks and scores, through both interfaces."""

import gzip

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from cupola.learn import select_features

FILES = {
    "lung": "lung.csv.gz",
    "colon": "colon.csv.gz",
    "digits": "digits.csv.gz",
    "relathe": "relathe.libsvm.gz",
}


@pytest.fixture(params=[(name, way) for name in FILES for way in ("mRMR", "JMI", "DISR")], ids=str)
def case(request, data):
    name, method = request.param
    expected = pd.read_csv(data / "learn/select/feast_expected.tsv", sep="\t")
    expected = expected[(expected["data"] == name) & (expected["method"] == method)]
    assert len(expected) == 20
    return data / "learn/select" / FILES[name], method, expected


def check(indices, scores, expected):
    assert list(indices) == list(expected["feature0"])
    np.testing.assert_allclose(scores, expected["score_bits"], rtol=0, atol=1e-9)


def test_python(case, device):
    path, method, expected = case
    if "libsvm" in path.name:
        with gzip.open(path) as file:
            X, y = load_svmlight_file(file, zero_based=False)
    else:
        X, y = pd.read_csv(path), "class"
    result = select_features(X, y, 20, method, device=device)
    check(result.indices, result.scores, expected)
    assert result.device.startswith(device)


def test_command(case, device, command):
    path, method, expected = case
    target = [] if "libsvm" in path.name else ["--target", "class"]
    result = command.json("select", path, *target, "--method", method, "--device", device)
    check(result["indices"], result["scores"], expected)
    assert result["device"].startswith(device)
