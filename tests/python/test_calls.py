"""What every method shares: its signature, errors, progress, Ctrl-C, threads and forks."""

import inspect
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cupola
from cupola.learn import select_features


def picks(levels, **options):
    return list(select_features(*levels, 3, **options).indices)


def test_signature_and_docstring():
    assert str(inspect.signature(select_features)) == (
        "(X, y, k, method='mrmr', *, binning='frequency', bins=10, max_levels=0, "
        "precision='double', device='auto', threads=0, memory_limit=0, progress=None)"
    )
    assert 'One of "mrmr", "jmi", "disr".' in select_features.__doc__
    assert "relevance : " in cupola.learn.Selection.__doc__


def test_arguments_by_place_and_by_name(levels):
    X, y = levels
    assert select_features(X, y, 2, "JMI").method == "jmi"
    assert list(select_features(k=np.int32(2), y=y, X=X, bins=np.int64(4)).indices) == [4, 1]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"metod": "jmi"}, TypeError, "unexpected keyword argument 'metod'"),
        ({"k": 2.0}, TypeError, "k must be int, not float"),
        ({"k": True}, TypeError, "k must be int, not bool"),
        ({"k": "2"}, TypeError, "k must be int, not str"),
        ({"method": None}, TypeError, "method must be str, not NoneType"),
        ({"progress": 1}, TypeError, "progress must be bool, callable or None, not int"),
        ({"k": 2**70}, ValueError, "k must be a whole number that fits int64"),
        ({"k": 7}, ValueError, "k must"),
        ({"bins": 2**40}, ValueError, "bins must be a whole number that fits int32"),
        ({"method": "best"}, ValueError, "method must be one of mrmr, jmi, disr, not 'best'"),
        ({"device": "tpu"}, ValueError, "device must be"),
        ({"device": "cuda:99"}, RuntimeError, "cuda"),
    ],
)
def test_bad_arguments(levels, options, error, message):
    with pytest.raises(error, match=message):
        select_features(*levels, **{"k": 2, **options})


def test_errors_are_also_the_built_in_ones():
    assert issubclass(cupola.InvalidInput, ValueError)
    assert issubclass(cupola.FileError, OSError)
    assert issubclass(cupola.DeviceError, RuntimeError)
    with pytest.raises(MemoryError, match="bytes wanted") as caught:
        cupola.asarray(np.broadcast_to(np.uint8(0), (2**60,)))
    assert caught.type is cupola.OutOfMemory


def test_progress_function_may_stop_the_work(slow, levels, device):
    def stop(stage, done, total):
        assert 0 <= done <= total
        if stage:
            raise LookupError(stage)

    with pytest.raises(LookupError):
        select_features(*slow, device=device, progress=stop)
    assert picks(levels, device=device) == [4, 1, 2]


def test_progress_function_may_call_a_method(levels):
    inner = []
    assert picks(levels, progress=lambda *_: inner.append(picks(levels))) == [4, 1, 2]
    assert inner[0] == [4, 1, 2]


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_progress_bar(levels, capsys, progress, shown):
    picks(levels, progress=progress)
    assert ("it/s" in capsys.readouterr().err) == shown


def test_ctrl_c(slow, levels, device):
    # The handler is the one that Python has for SIGINT.
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            select_features(*slow, device=device)
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
    assert picks(levels, device=device) == [4, 1, 2]


def test_many_threads_and_options(levels, device):
    def work(number):
        cupola.release_memory()
        return picks(levels, device=device, memory_limit=2**30 + number)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(24))) == [[4, 1, 2]] * 24


def in_child(levels):
    cupola.release_memory()
    with pytest.raises(cupola.DeviceError, match="spawn"):
        picks(levels, device="cuda")
    assert picks(levels) == picks(levels, device="cpu") == [4, 1, 2]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_child(levels, device):
    picks(levels, device=device)
    child = multiprocessing.get_context("fork").Process(target=in_child, args=[levels], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == os.EX_OK


@pytest.mark.usefixtures("command")
def test_a_small_call_loads_nothing_heavy():
    script = """
import sys, cupola
cupola.learn.select_features([[0, 1], [1, 1]], [0, 1], 1)
print(sorted({"pandas", "matplotlib", "sklearn", "scipy", "tqdm"} & set(sys.modules)))
print("libcuda.so" in open("/proc/self/maps").read())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\nFalse\n"
