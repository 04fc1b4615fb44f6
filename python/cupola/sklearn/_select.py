"""Feature selection as a scikit-learn transformer."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from cupola import learn


class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the k columns that `cupola.learn.select_features` picks, and takes its options.

    As with SelectKBest, a table of fewer than k columns is kept whole with a warning, and
    `transform` leaves the columns in their own order.

    Attributes
    ----------
    indices_ : ndarray of shape (k,)
        The picked columns, in order of picking.
    scores_ : ndarray of shape (k,)
        Each pick's score when it was picked, in bits.
    relevance_ : ndarray of shape (n_features_in_,)
        Every column's mutual information with the target, in bits.
    selection_ : cupola.learn.Selection
        The whole result.
    """

    def __init__(
        self,
        k: int = 10,
        method: str = "mrmr",
        *,
        binning: str = "frequency",
        bins: int = 10,
        max_levels: int = 0,
        precision: str = "double",
        device: str = "auto",
        threads: int = 0,
        memory_limit: int = 0,
    ) -> None:
        self.k = k
        self.method = method
        self.binning = binning
        self.bins = bins
        self.max_levels = max_levels
        self.precision = precision
        self.device = device
        self.threads = threads
        self.memory_limit = memory_limit

    def fit(self, X: Any, y: Any) -> Self:
        if isinstance(y, str):
            raise TypeError("y must hold the targets, not name a column")
        validate_data(self, X, y, skip_check_array=True)
        # scikit-learn's conversion would lose the types of a frame's columns, and a mask.
        if not hasattr(X, "columns") and not np.ma.isMaskedArray(X):
            X = check_array(
                np.asarray(X, dtype=object) if isinstance(X, list) else X,
                accept_sparse=True,
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=2,
            )
        options = self.get_params()
        if isinstance(self.k, int | np.integer) and self.k > self.n_features_in_:
            warnings.warn(
                f"k={self.k} is more than the {self.n_features_in_} columns; all are kept",
                stacklevel=2,
            )
            options["k"] = self.n_features_in_
        self.selection_ = learn.select_features(X, y, **options)
        self.indices_ = self.selection_.indices
        self.scores_ = self.selection_.scores
        self.relevance_ = self.selection_.relevance
        return self

    def transform(self, X: Any) -> Any:
        """Keeps the picked columns."""
        if np.ma.isMaskedArray(X):
            return validate_data(self, X, skip_check_array=True, reset=False)[:, self.get_support()]
        if not isinstance(X, pd.DataFrame):
            has_text = isinstance(X, list) and np.asarray(X).dtype.kind in "US"
            return super().transform(np.asarray(X, dtype=object) if has_text else X)
        # SelectorMixin converts every column first, which fails for some mixtures of types.
        support = self.get_support()
        picked = validate_data(self, X, skip_check_array=True, reset=False).iloc[:, support]
        settings = getattr(self, "_sklearn_output_config", {})
        output = settings.get("transform", get_config()["transform_output"])
        return picked.to_numpy() if output == "default" else picked

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.indices_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
