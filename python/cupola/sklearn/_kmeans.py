"""k-means as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from cupola import learn

_RANDOM_STARTS = 10  # scikit-learn's n_init="auto" for init="random".
_TRANSFORM_CELLS = 1 << 22  # Rows are made dense and double this many cells at a time.


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """`cupola.learn.kmeans` with the parameters and attributes of scikit-learn's KMeans.

    `verbose` shows a progress bar. `copy_x` and `algorithm` are accepted and change nothing: X is
    never written, and every algorithm gives Lloyd's labels.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features_in_)
        In float64, whatever the samples' type.
    labels_ : ndarray of shape (n_samples,)
        Each sample's nearest centre.
    inertia_ : float
        The weighted sum of squared distances from the samples to their centres.
    n_iter_ : int
        The iterations of the best run.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        device: str = "auto",
        threads: int = 0,
        memory_limit: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.device = device
        self.threads = threads
        self.memory_limit = memory_limit

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X = self._samples(X, reset=True)
        if isinstance(self.n_clusters, int | np.integer) and X.shape[0] < self.n_clusters:
            raise ValueError(f"n_samples={X.shape[0]} should be >= n_clusters={self.n_clusters}")
        random = check_random_state(self.random_state)
        found = min(
            (
                learn.kmeans(
                    X,
                    self.n_clusters,
                    max_iter=self.max_iter,
                    tol=self.tol,
                    seed=random.randint(2**31),
                    **start,
                    **self._options(X, sample_weight),
                )
                for start in self._starts(X, random)
            ),
            key=lambda run: run.inertia,
        )
        self.cluster_centers_ = found.centers
        self.labels_ = found.labels
        self.inertia_ = found.inertia
        self.n_iter_ = found.iterations
        if (filled := np.count_nonzero(found.sizes)) < self.n_clusters:
            warnings.warn(
                f"only {filled} of {self.n_clusters} clusters have samples; X may repeat itself",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> Any:
        """The nearest centre of each sample."""
        return self._nearest(X).labels

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X about the centres."""
        return -self._nearest(X, sample_weight).inertia

    def transform(self, X: Any) -> NDArray[np.floating]:
        """The distance from each sample to each centre, computed on the CPU."""
        check_is_fitted(self)
        X = self._samples(X, reset=False, ensure_all_finite=True)
        distances = np.empty((X.shape[0], self._n_features_out), X.dtype)
        step = 1 + _TRANSFORM_CELLS // (X.shape[1] + self._n_features_out)
        for first in range(0, X.shape[0], step):
            rows = X[first : first + step]
            dense = rows.toarray() if hasattr(rows, "toarray") else rows
            distances[first : first + step] = cdist(dense, self.cluster_centers_)
        return distances

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _samples(self, X: Any, reset: bool, ensure_all_finite: bool = False) -> Any:
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=ensure_all_finite,
        )

    def _starts(self, X: Any, random: np.random.RandomState) -> list[dict[str, Any]]:
        """The `init` and `n_init` of each call of `kmeans`."""
        is_random = callable(self.init) or (isinstance(self.init, str) and self.init == "random")
        count: Any = self.n_init if self.n_init != "auto" else _RANDOM_STARTS if is_random else 1
        if callable(self.init):
            return [
                {"init": self.init(X, self.n_clusters, random_state=random)} for _ in range(count)
            ]
        return [{"init": self.init, "n_init": count}]

    def _options(self, X: Any, sample_weight: Any) -> dict[str, Any]:
        if np.isscalar(sample_weight):
            sample_weight = np.full(X.shape[0], sample_weight)
        if sample_weight is not None:
            sample_weight = check_array(
                sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
            )
        return {
            "sample_weight": sample_weight,
            "device": self.device,
            "threads": self.threads,
            "memory_limit": self.memory_limit,
            "progress": bool(self.verbose),
        }

    def _nearest(self, X: Any, sample_weight: Any = None) -> learn.Clustering:
        check_is_fitted(self)
        X = self._samples(X, reset=False)
        return learn.kmeans_predict(X, self.cluster_centers_, **self._options(X, sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
