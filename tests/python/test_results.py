"""A result's repr, pickle, figure and file."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import cupola
from cupola.learn import Selection, select_features


def assert_equal(first, second):
    assert type(first) is type(second) is Selection
    np.testing.assert_equal(vars(first), vars(second))


def test_repr_is_readable_and_bounded(frame):
    assert "    names=['e', 'b'],\n" in repr(select_features(frame, "y", 2))
    wide = np.random.default_rng(0).random((50, 3000))
    text = repr(select_features(wide, np.arange(50) % 2, 40))
    assert "... 40 in all]" in text
    assert "relevance=<float64 array of shape (3000,)>" in text
    assert len(text) < 1000


def test_pickle(frame):
    result = select_features(frame, "y", 2)
    assert_equal(pickle.loads(pickle.dumps(result)), result)
    assert pickle.loads(pickle.dumps(select_features)) is select_features


def test_plot_draws_names_as_plain_text(frame):
    result = select_features(frame.rename(columns={"e": r"$\oops{$"}), "y", 3)
    figure = Figure()
    ax = figure.subplots()
    assert result.plot(ax) is ax
    figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"$\oops{$", "b", "c"]
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), result.scores)


def test_load_gives_what_python_would(frame, command):
    frame = frame.rename(columns={"e": "größe"})
    frame.to_csv("table.csv", index=False)
    command("select", "table.csv", "--target", "y", "-k", 3, "--output", "result.npz")
    assert_equal(cupola.load(Path("result.npz")), select_features(frame, "y", 3))


def test_load_refuses_other_files(tmp_path):
    np.savez(tmp_path / "new.npz", cupola_format=2, cupola_title=b"Selection")
    np.savez(tmp_path / "other.npz", values=[1])
    (tmp_path / "text.npz").write_text("a,b\n")
    with pytest.raises(cupola.InvalidInput, match="format 2, which is newer"):
        cupola.load(tmp_path / "new.npz")
    for name in ("other.npz", "text.npz"):
        with pytest.raises(cupola.InvalidInput, match="is not a result"):
            cupola.load(tmp_path / name)
    with pytest.raises(FileNotFoundError):
        cupola.load(tmp_path / "absent.npz")


def test_repr_keeps_a_warning_whole():
    with pytest.warns(UserWarning, match="100 levels"):
        result = cupola.learn.select_features(np.arange(100), np.arange(100) % 2, 1)
    assert "inflates its score" in repr(result)
