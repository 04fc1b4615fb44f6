"""Estimators for scikit-learn."""

from cupola.sklearn._select import FeatureSelector

__all__ = ["FeatureSelector"]
