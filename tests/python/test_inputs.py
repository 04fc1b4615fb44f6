"""Every kind of table on the host gives the answer of its plain NumPy equal."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.metrics import mutual_info_score

import cupola
from cupola.learn import select_features


def assert_same(X, y, plain_X, plain_y, device="cpu"):
    result = select_features(X, y, 3, device=device)
    bits = [mutual_info_score(column, plain_y) / np.log(2) for column in plain_X.T]
    assert type(result.relevance) is np.ndarray
    np.testing.assert_allclose(result.relevance, bits, atol=1e-12)
    assert list(result.indices) == list(select_features(plain_X, plain_y, 3).indices)
    return result


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    records = np.zeros(X.shape, [("pad", "u1"), ("value", "f8")])
    records["value"] = X
    return records["value"]


FORMS = {
    "fortran": np.asfortranarray,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda X: np.repeat(X, 3, axis=1)[:, ::3],
    "read-only": read_only,
    "unaligned": unaligned,
    "list": lambda X: X.tolist(),
    "mixed list": lambda X: [[*row[:-1], "wxyz"[row[-1]]] for row in X.tolist()],
    "unmasked": np.ma.array,
    "structured": lambda X: np.rec.fromarrays(list(X.T)),
    "frame": pd.DataFrame,
    **{
        dtype: lambda X, dtype=dtype: X.astype(dtype)
        for dtype in ["i1", "u2", ">i4", "u8", "f2", "f4", ">f8", "g", "O", "U2", "S2"]
    },
    **{
        f"{form}_{kind}": getattr(scipy.sparse, f"{form}_{kind}")
        for form in ["csr", "csc", "coo", "lil", "dok", "bsr"]
        for kind in ["matrix", "array"]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_matrix(levels, form, device):
    X, y = levels
    assert_same(FORMS[form](X), y, X, y, device)


@pytest.mark.parametrize(
    "form",
    [list, pd.Series, pd.Categorical, pd.Index, lambda y: y.astype(str), lambda y: y[:, None]],
)
def test_forms_of_a_target(levels, form):
    X, y = levels
    assert_same(X, form(y), X, y)


@pytest.mark.parametrize("dtype", [int, object, str])
def test_masked_cells_are_a_level(levels, dtype):
    X, y = levels
    mask = np.random.default_rng(1).random(X.shape) < 0.2
    assert_same(np.ma.array(X.astype(dtype), mask=mask), y, np.where(mask, 9, X), y)


COLUMNS = {
    "category": lambda values: values.astype("category"),
    "text": lambda values: values.map({1: "a", 2: "b", 3: "c"}),
    "string": lambda values: values.astype("string"),
    "objects": lambda values: values.astype(object).where(values.notna(), None),
    "lists": lambda values: values.map(lambda value: [value], na_action="ignore"),
    "Int64": lambda values: values.astype("Int64"),
    "long integers": lambda values: values.astype("Int64") + 2**60,
    "Float32": lambda values: values.astype("Float32"),
    "sparse": lambda values: values.astype(pd.SparseDtype(float, np.nan)),
    "sparse zeros": lambda values: values.fillna(0).astype(pd.SparseDtype(int, 0)),
    "dates": lambda values: pd.to_datetime(values, unit="D"),
    "zoned dates": lambda values: pd.to_datetime(values, unit="D", utc=True),
    "durations": lambda values: pd.to_timedelta(values, unit="h"),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_columns_with_missing_values(levels, frame, kind):
    frame["e"] = COLUMNS[kind](frame["e"].where(frame["e"] > 0))
    assert assert_same(frame, "y", *levels).names[0] == "e"


def test_booleans(levels, frame):
    X, y = levels
    frame["b"] = (frame["b"] > 1).astype("boolean").mask(frame["b"] == 0)
    frame["c"] = frame["c"] == 0
    frame["d"] = (frame["d"] == 0).astype("boolean")
    plain = np.column_stack([X[:, 0], X[:, 1].clip(0, 2), X[:, 2:4] == 0, X[:, 4:]])
    assert_same(frame, "y", plain, y)


@pytest.mark.parametrize("values", [[True, True, True], np.uint8([200, 57, 1])])
def test_repeated_sparse_entries_add_up_as_in_scipy(values):
    X = scipy.sparse.csr_array((values, [0, 0, 0], [0, 2, 3, 3]), shape=(3, 1))
    assert select_features(X, [0, 0, 1], 1).levels[0] == len(np.unique(X.toarray())) == 2


def test_times_are_binned(frame):
    frame["a"] = pd.date_range("2020-01-01", periods=len(frame), freq="D")
    result = select_features(frame, "y", 1)
    assert list(result.binned) == [0]
    assert result.levels[0] == 10


def test_date_objects_are_times_too(frame):
    times = pd.Series(pd.date_range("2020-01-01", periods=len(frame))).where(frame["e"] > 0)
    expected = select_features(frame.assign(a=times), "y", 1)
    found = select_features(frame.assign(a=times.dt.date), "y", 1)
    np.testing.assert_allclose(found.edges, expected.edges)


def test_other_frames_come_through_to_pandas(levels, frame):
    class Frame:
        def to_pandas(self):
            return frame

    assert assert_same(Frame(), "y", *levels).names == ["e", "b", "c"]
    assert "y" in frame


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: pd.DataFrame(X, copy=False),
        lambda X: pd.concat([pd.DataFrame(X), pd.DataFrame(X)], axis=1),
        scipy.sparse.csc_array,
    ],
)
def test_numbers_are_not_copied(form):
    X = np.random.default_rng(0).integers(0, 4, (50_000, 8)).astype(float)
    table, y = form(X), X[:, 0].copy()
    select_features(table, y, 1, device="cpu")
    tracemalloc.start()
    select_features(table, y, 1, device="cpu")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < y.nbytes


def test_what_is_not_a_table(levels):
    X, y = levels
    for value in (None, "table.csv", {"a": [1, 2]}):
        with pytest.raises(TypeError, match=f"X must be an array .* not {type(value).__name__}"):
            select_features(value, y, 1)
    with pytest.raises(cupola.InvalidInput, match=r"X: .* \(400, 3, 2\)"):
        select_features(X.reshape(400, 3, 2), y, 1)
    with pytest.raises(cupola.InvalidInput, match="complex128"):
        select_features(X * 1j, y, 1)
    with pytest.raises(cupola.InvalidInput, match="no column is named 'z'"):
        select_features(X, "z", 1)
    with pytest.raises(cupola.InvalidInput):
        select_features(pd.DataFrame(X[:0]), y[:0], 1)


def test_large_masked_integers_stay_distinct():
    column = np.ma.array([2**62, 2**62 + 1, 5, 2**62], mask=[0, 0, 1, 0])
    assert select_features(column, [0, 1, 1, 0], 1).levels.tolist() == [3]
