import inspect

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from cupola.learn import select_features
from cupola.sklearn import FeatureSelector


@pytest.mark.filterwarnings("ignore:k=.* is more than")
@estimator_checks.parametrize_with_checks([FeatureSelector(), FeatureSelector(2, "jmi")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_checks_of_frames(check):
    check("FeatureSelector", FeatureSelector(2))


def test_options_are_those_of_the_function():
    parameters = inspect.signature(select_features).parameters
    defaults = {name: parameters[name].default for name in parameters.keys() - {"X", "y"}}
    assert {**FeatureSelector().get_params(), "progress": None} == {**defaults, "k": 10}


def test_pipeline(levels, device):
    pipeline = make_pipeline(FeatureSelector(3, device=device), DecisionTreeClassifier())
    assert pipeline.fit(*levels).score(*levels) == 1
    assert list(pipeline[0].indices_) == [4, 1, 2]


def test_frames_keep_their_columns(frame):
    y = frame.pop("y")
    frame["a"] = pd.date_range("2020-01-01", periods=len(frame))
    frame["b"] = frame["b"].map({1: "one", 2: "two", 3: "three"})
    frame["c"] = frame["c"].astype("category")
    frame["e"] = frame["e"].where(frame["e"] > 0)
    selector = FeatureSelector(3).fit(frame, y)
    assert pd.DataFrame(selector.transform(frame)).equals(
        pd.DataFrame(frame[["b", "c", "e"]].to_numpy())
    )
    picked = selector.set_output(transform="pandas").transform(frame)
    pd.testing.assert_frame_equal(picked, frame[["b", "c", "e"]])


def test_dates_beside_numbers(frame):
    y = frame.pop("y")
    frame["a"] = pd.date_range("2020-01-01", periods=len(frame))
    picked = FeatureSelector(1).fit_transform(frame, y)
    np.testing.assert_array_equal(picked, frame[["e"]].to_numpy(), strict=True)


def test_sparse_stays_sparse(levels):
    X, y = levels
    picked = FeatureSelector(3).fit_transform(scipy.sparse.csc_array(X), y)
    np.testing.assert_array_equal(picked.toarray(), X[:, [1, 2, 4]])


def test_too_few_columns_are_all_kept(levels):
    with pytest.warns(UserWarning, match="k=10 is more than the 6 columns"):
        assert FeatureSelector().fit(*levels).get_support().all()


def test_transform_keeps_the_types_that_fit_saw():
    rows = [["a", 1], ["a", 2.5], ["a", 1]]
    assert FeatureSelector(1).fit_transform(rows, [0, 1, 0]).tolist() == [[1], [2.5], [1]]
    masked = np.ma.array([[1, 2], [1, 2], [1, 2]], mask=[[0, 0], [0, 1], [0, 0]])
    assert FeatureSelector(1).fit_transform(masked, [0, 1, 0]).tolist() == [[2], [None], [2]]


def test_a_pick_with_too_many_levels_is_warned_of():
    with pytest.warns(UserWarning, match="column 0 was taken as 100 levels"):
        FeatureSelector(1).fit(np.arange(100)[:, None], np.arange(100) % 2)
