"""Estimators for scikit-learn."""

from cupola.sklearn._decomposition import PCA, TruncatedSVD
from cupola.sklearn._kmeans import KMeans
from cupola.sklearn._select import FeatureSelector

__all__ = ["PCA", "FeatureSelector", "KMeans", "TruncatedSVD"]
