"""PCA and the truncated SVD as scikit-learn transformers."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from cupola import linalg

_TYPES = [np.float64, np.float32]
_OPTIONS = ("tolerance", "iterations", "max_iterations", "oversampling")
_COMMON = ("device", "threads", "memory_limit")
_SLAB_CELLS = 1 << 18  # Rows are centred this many cells at a time, so that X is never copied.


def _slabs(X: Any) -> Any:
    return gen_batches(X.shape[0], 1 + _SLAB_CELLS // X.shape[1])


def _variances(X: Any) -> Any:
    """Of each column, in float64: long sums in float32 stall, and its squares overflow."""
    if scipy.sparse.issparse(X):
        return mean_variance_axis(X.astype(np.float64, copy=False), 0)[1]
    mean = X.mean(axis=0, dtype=np.float64)
    return sum(np.square(X[rows] - mean).sum(axis=0) for rows in _slabs(X)) / len(X)


class _Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        n_components: Any = 2,
        *,
        tolerance: float = 1e-4,
        iterations: int = 0,
        max_iterations: int = 200,
        oversampling: int = -1,
        random_state: Any = 0,
        device: str = "auto",
        threads: int = 0,
        memory_limit: int = 0,
    ) -> None:
        self.n_components = n_components
        self.tolerance = tolerance
        self.iterations = iterations
        self.max_iterations = max_iterations
        self.oversampling = oversampling
        self.random_state = random_state
        self.device = device
        self.threads = threads
        self.memory_limit = memory_limit

    def _checked(self, X: Any, **keywords: Any) -> Any:
        return validate_data(self, X, accept_sparse=("csr", "csc"), dtype=_TYPES, **keywords)

    def _decompose(self, method: Callable[..., Any], X: Any, k: Any) -> Any:
        if not isinstance(k, Integral) or not 1 <= int(k) <= min(X.shape):
            raise ValueError(
                f"n_components={k!r} must be a whole number from 1 to the lesser of "
                f"n_samples={X.shape[0]} and n_features={X.shape[1]}"
            )
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        return method(X, k, seed=seed, **{name: getattr(self, name) for name in _OPTIONS + _COMMON})

    def _keep(self, found: Any, k: int) -> None:
        self.components_ = found.vt[:k]
        self.singular_values_ = found.s[:k]
        self.n_components_ = self._n_features_out = k
        self.n_iter_ = found.iterations
        self.converged_ = found.converged

    def _scores(self, X: Any) -> Any:
        check_is_fitted(self)
        return check_array(X, dtype=_TYPES)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class TruncatedSVD(_Projection):
    """Projects on the right singular vectors that `cupola.linalg.randomized_svd` finds.

    It takes that function's options, with `random_state` for `seed`. It has the attributes of
    scikit-learn's TruncatedSVD, and `n_iter_` and `converged_`.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._checked(X)
        self._keep(self._decompose(linalg.randomized_svd, X, self.n_components), self.n_components)
        variances = _variances(X @ self.components_.T)
        self.explained_variance_ = variances.astype(X.dtype)
        self.explained_variance_ratio_ = (variances / (_variances(X).sum() or 1)).astype(X.dtype)
        return self

    def transform(self, X: Any) -> Any:
        """The samples' coordinates along the components."""
        check_is_fitted(self)
        return self._checked(X, reset=False) @ self.components_.T

    def inverse_transform(self, X: Any) -> Any:
        """The points that have these coordinates."""
        return self._scores(X) @ self.components_


class PCA(_Projection):
    """Projects on the components that `cupola.linalg.pca` finds. Sparse input stays sparse.

    `n_components` is a count, None for all, or a share of the variance between 0 and 1. `whiten`
    gives each output unit variance. The other options are that function's, with `random_state` for
    `seed`. It has the attributes of scikit-learn's PCA, and `n_iter_` and `converged_`.
    """

    def __init__(
        self,
        n_components: float | None = None,
        *,
        whiten: bool = False,
        tolerance: float = 1e-4,
        iterations: int = 0,
        max_iterations: int = 200,
        oversampling: int = -1,
        random_state: Any = 0,
        device: str = "auto",
        threads: int = 0,
        memory_limit: int = 0,
    ) -> None:
        super().__init__(
            n_components,
            tolerance=tolerance,
            iterations=iterations,
            max_iterations=max_iterations,
            oversampling=oversampling,
            random_state=random_state,
            device=device,
            threads=threads,
            memory_limit=memory_limit,
        )
        self.whiten = whiten

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._checked(X, ensure_min_samples=2)
        most = min(X.shape)
        k = most if self.n_components is None else self.n_components
        if isinstance(k, Real) and 0 < float(k) < 1:
            found, k = self._explain(X, float(k))
        else:
            found = self._decompose(linalg.pca, X, k)
        self._keep(found, k)
        variances, shares = found.explained_variance[:k], found.explained_variance_ratio[:k]
        self.n_samples_ = X.shape[0]
        self.mean_ = found.mean.astype(X.dtype)
        self.explained_variance_ = variances.astype(X.dtype)
        self.explained_variance_ratio_ = shares.astype(X.dtype)
        rest = variances[0] / shares[0] - variances.sum() if shares[0] > 0 else 0
        self.noise_variance_ = max(rest, 0) / (most - k) if k < most else 0.0
        return self

    def _explain(self, X: Any, share: float) -> tuple[Any, int]:
        """A decomposition, and the fewest of its components that have more than that share."""
        k = 8
        while True:
            k = min(2 * k, *X.shape)
            found = self._decompose(linalg.pca, X, k)
            short = int((found.explained_variance_ratio.cumsum() <= share).sum())
            if short < k or k == min(X.shape):
                return found, min(short + 1, k)

    def transform(self, X: Any) -> Any:
        """The samples' coordinates along the components."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        axes = self.components_.T / self._units()
        if scipy.sparse.issparse(X):
            return X @ axes - self.mean_ @ axes
        return np.concatenate([(X[rows] - self.mean_) @ axes for rows in _slabs(X)])

    def inverse_transform(self, X: Any) -> Any:
        """The points that have these coordinates."""
        return (self._scores(X) * self._units()) @ self.components_ + self.mean_

    def _units(self) -> Any:
        deviations = self.singular_values_ / (self.n_samples_ - 1) ** 0.5
        if not self.whiten or deviations[0] == 0:
            return 1
        return np.maximum(deviations, np.finfo(deviations.dtype).eps * deviations[0])
