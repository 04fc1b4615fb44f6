"""What every command shares, tried on `cupola select`."""

import os
import pty
import select
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import cupola

SELECT = ("select", "table.csv", "--target", "y", "-k", 3)


@pytest.fixture(autouse=True)
def table(command, frame):
    frame.to_csv("table.csv", index=False)


def files():
    return sorted(path.name for path in Path().iterdir())


def test_version_and_help(command):
    assert command("--version").stdout == f"cupola {cupola.__version__}\n"
    overview = command("--help").stdout
    assert overview.index("Learning") < overview.index("  select") < overview.index("General")
    assert command().stdout == overview
    flags = command("select", "--help").stdout
    for flag in ("--method {mrmr,jmi,disr}", "--max-levels", "--memory-limit SIZE", "--plot FILE"):
        assert flag in flags


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["choose"], "there is no command 'choose'"),
        (["select"], "table is required"),
        ([*SELECT, "--fast"], "--fast"),
        ([*SELECT, "--method", "best"], "--method must be one of mrmr, jmi, disr, not 'best'"),
        ([*SELECT, "--bins", "2.5"], "--bins must be a whole number, not '2.5'"),
        ([*SELECT, "--bins", 2**40], "bins must be a whole number that fits int32"),
        ([*SELECT, "--memory-limit", "2X"], "a size such as"),
        ([*SELECT, "--memory-limit", "nan"], "a size such as"),
        ([*SELECT, "--device", "tpu"], "device must be"),
        ([*SELECT, "--output", "result.txt"], "ends in .npz"),
        ([*SELECT, "--plot", ""], "ends in .png"),
        ([*SELECT, "--output", "./table.csv"], "would replace an input"),
        (["example", "doctor"], "there is no example 'doctor'"),
    ],
)
def test_bad_usage(command, words, message):
    assert message in command.error(*words, status=2)


@pytest.mark.parametrize("size", ["2G", "1.5gib", "500MB", "1000000000"])
def test_sizes(command, size):
    assert command.json(*SELECT, "--memory-limit", size)["names"] == ["e", "b", "c"]


def test_outputs_are_checked_before_the_input_is_read(command):
    Path("link.png").symlink_to("table.csv")
    assert "would replace an input" in command.error(*SELECT, "--plot", "link.png", status=2)
    assert "absent/r.npz" in command.error("select", "absent.csv", "--output", "absent/r.npz")
    assert "absent.csv" in command.error("select", "absent.csv", "--output", "r.npz")
    assert files() == ["link.png", "table.csv"]


def test_a_failed_write_is_an_error(command):
    with Path("/dev/full").open("w") as full:
        for words in (SELECT, ["--help"]):
            assert "cannot write to standard output" in command.error(*words, stdout=full)


def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    assert command(*SELECT, "--output", "result.npz", stdout=writer).stderr == ""
    os.close(writer)
    assert cupola.load("result.npz").names == ["e", "b", "c"]


@pytest.mark.parametrize(("name", "start"), [("-a b;$x.png", b"\x89PNG"), ("f.PDF", b"%PDF")])
def test_plot(command, monkeypatch, tmp_path, name, start):
    Path("cupola.py").write_text("raise SystemExit('imported from the current folder')")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command(*SELECT, f"--plot={name}")
    assert Path(name).read_bytes().startswith(start)
    assert files() == sorted([name, "cupola.py", "table.csv"])


@pytest.mark.parametrize("python", ["/absent/python", "false"])
def test_plot_without_python_keeps_the_result(command, monkeypatch, python):
    monkeypatch.setenv("CUPOLA_PYTHON", python)
    done = command(*SELECT, "--plot", "figure.png", status=1)
    assert done.stdout == command(*SELECT).stdout
    (line,) = done.stderr.splitlines()
    assert "pip install" in line
    assert files() == ["table.csv"]


def test_ctrl_c_while_plotting(command, monkeypatch, tmp_path):
    Path("python").write_text("#!/bin/sh\nkill -INT $PPID\nexec sleep 600\n")
    Path("python").chmod(0o700)
    monkeypatch.setenv("CUPOLA_PYTHON", "./python")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert command.error(*SELECT, "--plot", "figure.png", status=130) == "cupola: interrupted"
    assert files() == ["python", "table.csv"]


def test_progress_bar_and_ctrl_c(command, slow):
    X, y, k = slow
    np.save("X.npy", X)
    np.save("y.npy", y)
    words = f"select X.npy --target-file y.npy -k {k} --device cpu --output result.npz".split()
    ours, theirs = pty.openpty()
    with subprocess.Popen([command.path, *words], stdout=subprocess.PIPE, stderr=theirs) as process:
        try:
            shown = b""
            while b"%" not in shown:
                assert select.select([ours], [], [], 60)[0]
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
            assert process.stdout.read() == b""
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert files() == ["X.npy", "table.csv", "y.npy"]


def test_every_example_runs_and_overwrites_nothing(command):
    names = [line.split("\t")[0] for line in command("example").stdout.splitlines()]
    assert "select" in names
    for name in names:
        program, *words = shlex.split(command("example", name).stdout)
        assert program == "cupola"
        assert command(*words).stdout
        assert "is here already" in command.error("example", name)


def test_doctor(command):
    report = command.json("doctor")
    assert report["version"] == cupola.__version__
    assert report["cpu"]["threads"] >= 1
    assert report["python"] == {"path": os.environ["CUPOLA_PYTHON"], "problem": ""}
    assert bool(report["gpus"]) != bool(report["cuda"]["problem"])
    text = command("doctor").stdout
    assert len(report["libraries"]) == 6
    for library in report["libraries"].values():
        assert bool(library["path"]) != bool(library["problem"])
        assert (library["path"] or library["problem"]) in text


def test_starting_up_touches_no_cuda(command, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    loaded = command(*SELECT).stderr
    assert "libcupola" in loaded
    assert "libcuda.so" not in loaded
