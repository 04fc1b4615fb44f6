from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from cupola.learn import select_features


def rows(done):
    heading, *lines = done.stdout.splitlines()
    assert heading == "column\tscore"
    return {name: float(score) for name, score in (line.split("\t") for line in lines)}


def test_names_and_scores_in_order(command, frame, device):
    frame.to_csv("table.csv", index=False)
    done = command("select", "table.csv", "--target", "y", "--method", "JMI", "--device", device)
    expected = select_features(frame, "y", 6, "jmi")
    assert list(rows(done)) == expected.names
    assert list(rows(done).values()) == pytest.approx(expected.scores, rel=1e-9)
    assert done.stderr == ""


def test_binning_is_told(command, frame):
    frame["a"] = np.linspace(0, 1, len(frame))
    done = command("select", "-", "--target", "y", "--bins", 4, input=frame.to_csv(index=False))
    assert done.stderr == f"cupola: {select_features(frame, 'y', 1, bins=4).binning}\n"


def test_ignore(command, frame):
    frame.to_csv("table.csv", index_label="id")
    words = ("select", "table.csv", "--target", "y", "-k", 1)
    assert list(rows(command(*words))) == ["id"]
    assert list(rows(command(*words, "--ignore", "id", "e"))) == ["b"]
    assert "no column is named 'z'" in command.error(*words, "--ignore", "z")


def test_target_file(command, levels, frame):
    np.save("X.npy", levels[0])
    np.save("y.npy", levels[1])
    frame.to_csv("table.csv", index=False)
    words = ("select", "X.npy", "-k", 3, "--target-file")
    assert list(rows(command(*words, "y.npy"))) == ["4", "1", "2"]
    assert list(rows(command(*words, "table.csv", "--target", "y"))) == ["4", "1", "2"]
    assert "--target" in command.error(*words, "table.csv", status=2)


def test_only_libsvm_has_a_default_target(command, levels, frame):
    dump_svmlight_file(*levels, "table.libsvm", zero_based=False)
    assert command.json("select", "table.libsvm", "-k", 3)["indices"] == [4, 1, 2]
    frame.rename(columns={"y": "label"}).to_csv("table.csv", index=False)
    assert "--target" in command.error("select", "table.csv", status=2)


def test_names_are_safe_to_print(command):
    Path("table.csv").write_text("=1+\x1b[2J,y\n0,0\n1,1\n")
    assert rows(command("select", "table.csv", "--target", "y")) == {r"'=1+\x1b[2J": 1}
    assert "\x1b" not in command.error("select", "table.csv", "--target", "z")


@pytest.mark.parametrize("k", [0, -1, 7])
def test_k_out_of_range(command, frame, k):
    frame.to_csv("table.csv", index=False)
    assert "k must" in command.error("select", "table.csv", "--target", "y", "-k", k)
