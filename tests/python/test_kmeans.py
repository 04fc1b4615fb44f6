import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.cluster
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import cupola
from cupola.learn import kmeans, kmeans_predict
from cupola.sklearn import KMeans


@pytest.fixture(scope="module")
def X():
    return make_blobs(1500, 5, centers=9, cluster_std=4, random_state=0)[0]


@pytest.mark.parametrize("name", ["digits", "statlog", "yeast"])
def test_stored_runs_of_scikit_learn(data, device, name):
    folder = data / "learn/kmeans"
    expected = pd.read_csv(folder / "expected.tsv", sep="\t", index_col="data").loc[name]
    X = load_digits().data if name == "digits" else np.loadtxt(folder / f"{name}.data.gz")
    k = int(expected.k)
    found = kmeans(X, k, X[:: len(X) // k][:k], tol=0, device=device)
    assert np.array_equal(found.labels, np.loadtxt(folder / f"{name}.sklearn_labels.txt.gz"))
    assert found.inertia == pytest.approx(expected.inertia, rel=1e-11)
    assert found.iterations == expected.n_iter
    assert found.sizes.tolist() == [int(size) for size in expected.cluster_sizes.split(",")]
    best = kmeans(X, k, n_init=50, device=device)
    assert best.inertia < 1.005 * expected.best_inertia_of_50_kmeanspp


@pytest.mark.parametrize(("tol", "weighted"), [(0, True), (1e-4, False), (1e-2, False)])
def test_matches_scikit_learn(X, device, tol, weighted):
    weights = np.random.default_rng(0).random(len(X)) if weighted else None
    start = np.vstack([X[:8], X[:1] + 1000])  # The last cluster starts empty.
    peer = sklearn.cluster.KMeans(9, init=start, tol=tol).fit(X, sample_weight=weights)
    found = kmeans(X, 9, start, tol=tol, sample_weight=weights, device=device)
    assert np.array_equal(found.labels, peer.labels_)
    assert found.iterations == peer.n_iter_
    assert found.inertia == pytest.approx(peer.inertia_, rel=1e-12)
    np.testing.assert_allclose(found.centers, peer.cluster_centers_, atol=1e-11)
    assert np.array_equal(kmeans_predict(-X, found.centers, device=device).labels, peer.predict(-X))


def test_seeds_as_well_as_scikit_learn(device):
    X = make_blobs(2000, 8, centers=40, random_state=0)[0]
    ours = [kmeans(X, 40, max_iter=1, seed=seed, device=device).inertia for seed in range(20)]
    peer = [
        sklearn.cluster.KMeans(40, max_iter=1, random_state=seed).fit(X).inertia_
        for seed in range(20)
    ]
    assert len(set(ours)) > 1
    assert np.mean(ours) < 1.1 * np.mean(peer)


def test_takes_any_table(X):
    whole = X.round()
    expected = kmeans(whole, 4).labels
    forms = [pd.DataFrame(whole), whole.astype(np.int16), whole.astype(np.float16), whole.tolist()]
    for table in [*forms, np.asfortranarray(whole), scipy.sparse.csr_array(whole)]:
        assert np.array_equal(kmeans(table, 4).labels, expected)
    assert np.array_equal(kmeans(whole[::-1], 4).labels[::-1], expected)


def test_stays_on_the_gpu(X, gpu):
    torch = pytest.importorskip("torch")
    tensor = torch.from_numpy(X).cuda()
    found = kmeans(tensor, 4, tensor[::100][:4], sample_weight=tensor[:, 0].abs())
    expected = kmeans(X, 4, X[::100][:4], sample_weight=abs(X[:, 0]), device="cpu")
    assert found.labels.is_cuda
    assert np.array_equal(found.labels.cpu(), expected.labels)


def test_names_a_bad_init(X):
    with pytest.raises(ValueError, match=r"init must be an array or one of k-means\+\+, random"):
        kmeans(X, 3, "first")
    with pytest.raises(ValueError, match="centers is 3 x 2 but must be 3 x 5"):
        kmeans_predict(X, X[:3, :2])


def test_refuses_one_weight_for_all(X):
    with pytest.raises(ValueError, match=r"sample_weight has shape \(\) but X has 1500 rows"):
        kmeans(X, 3, sample_weight=2.0)


def test_names_the_column_of_a_gap():
    with pytest.raises(ValueError, match=r"row 1 \(counting from 0\), column b;"):
        kmeans(pd.DataFrame({"a": [1, 2], "b": [3, np.nan]}), 1)


def test_command(X, command):
    pd.DataFrame(X, columns=list("abcde")).assign(name="x").to_csv("table.csv", index=False)
    np.save("start.npy", X[:4])
    expected = kmeans(X, 4, X[:4])
    words = ["kmeans", "table.csv", "-k", 4, "--ignore", "name", "--init", "start.npy"]
    done = command(*words, "--output", "out.npz", "--plot", "out.png")
    assert done.stdout.split() == ["cluster", *map(str, expected.labels)]
    assert f"after {expected.iterations} iterations" in done.stderr
    np.testing.assert_allclose(cupola.load("out.npz").centers, expected.centers)
    assert "name of X holds text" in command.error(*words[:4])
    assert "--init must be an array or one of" in command.error(*words[:-1], "first", status=2)


@pytest.mark.parametrize(("columns", "k"), [(1, 3), (2, 3), (5, 1), (5, 60)])
def test_plot(X, columns, k):
    assert len(kmeans(X[:, :columns], k).plot().collections[0].get_offsets()) == k


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@estimator_checks.parametrize_with_checks([KMeans()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_estimator_in_a_pipeline(X):
    ours, peer = (
        make_pipeline(StandardScaler(), kind(4, init=X[:4] / 10)).fit(X)
        for kind in (KMeans, sklearn.cluster.KMeans)
    )
    assert np.array_equal(ours.predict(X), peer.predict(X))
    np.testing.assert_allclose(ours.transform(X), peer.transform(X))
    assert ours.score(X) == pytest.approx(peer.score(X))
    assert list(ours.get_feature_names_out()) == list(peer.get_feature_names_out())


def test_estimator_calls_init_and_warns_of_repeats(X):
    model = KMeans(3, init=lambda X, k, random_state: X[:k], n_init=2).fit(X)
    assert np.array_equal(model.labels_, kmeans(X, 3, X[:3]).labels)
    with pytest.warns(ConvergenceWarning, match="only 2 of 3"):
        KMeans(3).fit(X[[0, 1, 0, 1]])


def test_a_fill_value_that_would_merge_clusters_is_refused(X, device):
    filled = np.vstack([X, np.full(5, 9.97e36)])
    with pytest.raises(cupola.InvalidInput, match="fill value"):
        kmeans(filled, 3, filled[[0, 1, -1]], device=device)
    filled[-1] = 1e12
    assert kmeans(filled, 3, filled[[0, 1, -1]], tol=0, device=device).sizes[2] == 1
