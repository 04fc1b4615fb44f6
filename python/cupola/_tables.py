"""Matrices and data frames as the parts of a native table."""

import datetime
import itertools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cupola._arrays import is_foreign

_YEAR = np.timedelta64(31_556_952, "s")
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


class Part(NamedTuple):
    """Neighbouring columns. Sparse cells are (by rows, rows, columns, offsets, indices, values)."""

    cells: Any
    names: Sequence[str] = ()
    categorical: bool = False
    sparse: bool = False


def parts(table: Any) -> Iterator[Part]:
    if hasattr(type(table), "to_pandas"):
        table = table.to_pandas()
    # Neither library is imported for this: if the user has not done so, the table is not theirs.
    pandas, scipy = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if scipy and scipy.issparse(table):
        yield _sparse_part(table)
    elif pandas and isinstance(table, pandas.DataFrame):
        yield from _frame_parts(table)
    elif pandas and isinstance(
        table, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)
    ):
        yield from _frame_parts(pandas.Series(table, copy=False).to_frame())
    elif is_foreign(table):
        yield Part(table)
    else:
        yield from _array_parts(table)


def _sparse_part(matrix: Any) -> Part:
    if matrix.ndim == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsc()
    cells = (matrix.format == "csr", *matrix.shape, matrix.indptr, matrix.indices, matrix.data)
    return Part(cells, sparse=True)


def _array_parts(table: Any) -> Iterator[Part]:
    array = np.asanyarray(table)
    if np.ma.is_masked(array) and array.dtype.kind in "iu" and np.abs(array).max() > 2**53:
        array = np.ma.filled(np.ma.asarray(array, object), np.nan)
    if array.dtype.kind in "biufc" or array.ndim not in (1, 2):
        yield Part(array if array.ndim else table)
        return
    import pandas as pd

    if not isinstance(table, np.ndarray) and array.dtype.kind in "US":
        array = np.asarray(table, dtype=object)  # Or the numbers of a list would become text.
    elif array.dtype.kind in "UST":
        array = array.astype(object)
    yield from _frame_parts(pd.DataFrame(array))


def _frame_parts(frame: Any) -> Iterator[Part]:
    names = [str(label) for label in frame.columns]
    row = frame.iloc[:1]
    end = 0
    for dtype, run in itertools.groupby(frame.dtypes):
        first, end = end, end + len(list(run))
        if isinstance(dtype, np.dtype) and dtype.kind in "biufc" and _is_view(row, first, end):
            yield Part(frame.iloc[:, first:end].to_numpy(), names[first:end])
        else:
            for column in range(first, end):
                yield _column_part(frame.iloc[:, column])._replace(names=[names[column]])


def _is_view(row: Any, first: int, end: int) -> bool:
    """Whether those columns come out as one array without a copy; a copy of one row is cheap."""
    return np.may_share_memory(row.iloc[:, first:end].to_numpy(), row.iloc[:, first].to_numpy())


def _column_part(column: Any) -> Part:
    import pandas as pd

    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return Part(column.array.codes, categorical=True)
    if isinstance(dtype, pd.SparseDtype):
        if dtype.kind in "biuf" and not pd.isna(dtype.fill_value) and dtype.fill_value == 0:
            rows, values = column.array.sp_index.indices, column.array.sp_values
            return Part((False, len(column), 1, [0, len(rows)], rows, values), sparse=True)
        return _column_part(pd.Series(np.asarray(column)))
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return Part(column.to_numpy())
    if dtype.kind in "biuf" and not column.hasnans:
        return Part(column.to_numpy(dtype.numpy_dtype))
    if dtype.kind in "Mm":  # In years, so that times are real values and are binned.
        if dtype.kind == "M":
            column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
        return Part(pd.to_timedelta(column).to_numpy() / _YEAR)
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind == "date":  # Arrow's dates arrive as objects, and may lie beyond pandas' range.
        days = column.map(lambda date: date.toordinal() - _EPOCH, na_action="ignore")
        return Part(days.to_numpy(np.float64, na_value=np.nan) * (np.timedelta64(1, "D") / _YEAR))
    # Integers too long for a double stay distinct as categories.
    if kind in _NUMBERS and not (kind == "integer" and column.dropna().abs().max() > 2**53):
        return Part(column.to_numpy(np.float64, na_value=np.nan))
    try:
        return Part(pd.factorize(column)[0], categorical=True)
    except TypeError:  # Lists and other cells that have no hash.
        return _column_part(column.map(str, na_action="ignore"))
