import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from sklearn import decomposition
from sklearn.datasets import load_digits, load_svmlight_file
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import cupola
from cupola.linalg import pca, randomized_svd
from cupola.sklearn import PCA, TruncatedSVD


@pytest.fixture(scope="module")
def digits():
    return load_digits().data


def exact(A):
    return np.linalg.svd(A, compute_uv=False)


@pytest.mark.parametrize("centred", [0, 1])
@pytest.mark.parametrize("name", ["digits", "relathe"])
def test_reference_values(data, digits, name, centred, device):
    table = pd.read_csv(data / "learn/svd/expected.tsv", sep="\t")
    expected = table[(table.data == name) & (table.centred == centred)].sigma_exact
    relathe = str(data / "learn/select/relathe.libsvm.gz")
    A = digits if name == "digits" else load_svmlight_file(relathe)[0]
    for dtype in (np.float32, np.float64):
        found = (pca if centred else randomized_svd)(A.astype(dtype), 20, device=device)
        assert found.converged
        assert found.u.dtype == found.s.dtype == found.vt.dtype == dtype
        np.testing.assert_allclose(found.s, expected, rtol=1e-4)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4, 1e-8])
@pytest.mark.parametrize("decay", [0, 0.2, 1, 3])
def test_the_tolerance_is_met(decay, tolerance, device):
    A = np.random.default_rng(0).normal(size=(500, 301)) * np.arange(1, 302) ** -float(decay)
    expected = exact(A)
    for seed, k in enumerate([1, 6, 40]):
        found = randomized_svd(A, k, tolerance=tolerance, seed=seed, device=device)
        assert found.converged
        np.testing.assert_allclose(found.s, expected[:k], rtol=tolerance)


@pytest.mark.parametrize("shape", [(698, 596), (451, 576)])
def test_long_sums_of_one_sign_do_not_overflow(shape, device):
    A = np.random.default_rng(0).random(shape)
    np.testing.assert_allclose(randomized_svd(A, 7, device=device).s, exact(A)[:7], rtol=1e-4)


def test_finds_a_value_just_above_a_plateau(device):
    diagonal = np.ones(10_000)
    diagonal[5] = 1.002
    found = randomized_svd(scipy.sparse.diags_array(diagonal).tocsr(), 1, device=device)
    assert found.converged
    assert found.s[0] == pytest.approx(1.002, rel=1e-4)


def test_giving_up_warns():
    A = np.random.default_rng(0).normal(size=(200, 100))
    with pytest.warns(UserWarning, match="raise max_iterations"):
        assert not randomized_svd(A, 3, max_iterations=1).converged


def test_results_stay_on_the_device(digits, gpu):
    found = pca(cupola.asarray(digits, device="cuda"), 3)
    assert found.device.startswith("cuda")
    assert not isinstance(found.u, np.ndarray)
    found.plot()


@pytest.mark.parametrize("name", ["A.npy", "A.csv", "dense.mtx", "sparse.mtx"])
def test_command_reads(command, digits, name):
    np.save("A.npy", digits)
    np.savetxt("A.csv", digits, "%d", ",")
    scipy.io.mmwrite("dense.mtx", digits)
    scipy.io.mmwrite("sparse.mtx", scipy.sparse.coo_array(digits))
    heading, *lines = command("svd", name).stdout.splitlines()
    assert heading == "singular_value\tresidual"
    np.testing.assert_allclose(np.loadtxt(lines)[:, 0], exact(digits)[:20], rtol=1e-4)


@pytest.mark.parametrize("flags", [[], ["--center"]])
def test_command_saves_and_draws(command, digits, flags, device):
    np.save("A.npy", digits)
    outputs = ["--output", "r.npz", "--plot", "r.png"]
    command("svd", "A.npy", "-k", 3, "--device", device, *flags, *outputs)
    expected = (pca if flags else randomized_svd)(digits, 3, device=device)
    np.testing.assert_array_equal(cupola.load("r.npz").vt, expected.vt)
    assert Path("r.png").stat().st_size > 0
    assert "k must be from 1 to 64" in command.error("svd", "A.npy", "-k", 65)


def test_command_names_the_column_of_a_gap(command):
    Path("A.csv").write_text("name,a,b\nx,1,2\ny,3,\n")
    assert "row 1 (counting from 0), column b;" in command.error("svd", "A.csv", "--ignore", "name")
    Path("A.libsvm").write_text("0 1:2\n1 3:nan\n")
    assert "row 1 (counting from 0), column 3;" in command.error(
        "svd", "A.libsvm", "--ignore", "label"
    )


@estimator_checks.parametrize_with_checks([PCA(), PCA(2, whiten=True), TruncatedSVD()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (PCA(5), decomposition.PCA(5, svd_solver="full")),
        (PCA(0.9, whiten=True), decomposition.PCA(0.9, whiten=True, svd_solver="full")),
        (TruncatedSVD(5), decomposition.TruncatedSVD(5, algorithm="arpack")),
    ],
)
def test_estimators_agree_with_scikit_learn(digits, ours, theirs, form):
    scores = ours.set_params(tolerance=1e-13).fit_transform(form(digits))
    np.testing.assert_allclose(scores, theirs.fit_transform(digits), atol=1e-4)
    np.testing.assert_allclose(
        ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-4
    )
    for name in (name for name in vars(theirs) if name.endswith("_")):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5)


@pytest.mark.parametrize(("offset", "scale"), [(100, 1), (0, 1e-30)])
def test_shares_of_variance_in_float32_add_up(offset, scale):
    X = np.random.default_rng(0).normal(offset, scale, (1_000_000, 2)).astype(np.float32)
    assert TruncatedSVD(2).fit(X).explained_variance_ratio_.sum() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("estimator", [PCA, TruncatedSVD])
def test_estimators_do_not_copy_the_samples(estimator):
    X = np.random.default_rng(0).random((10_000, 300))
    tracemalloc.start()
    estimator(2, iterations=1).fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("estimator", [PCA, TruncatedSVD])
def test_pipeline(estimator, device):
    X, y = load_digits(return_X_y=True, as_frame=True)
    model = make_pipeline(estimator(30, device=device), RidgeClassifier())
    assert model.set_output(transform="pandas").fit(X, y).score(X, y) > 0.9


def test_a_constant_matrix_explains_no_variance(device):
    found = pca(np.full((100, 60), 0.1), 2, device=device)
    assert found.explained_variance_ratio.tolist() == [0, 0]


def test_libsvms_label_is_not_part_of_the_matrix(command):
    Path("A.libsvm").write_text("100 1:3\n200 2:4\n")
    assert command.json("svd", "A.libsvm")["s"] == pytest.approx([4, 3])
