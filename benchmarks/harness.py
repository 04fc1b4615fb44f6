"""Timing and reporting for benchmarks in Python. harness.hpp does the same for C++ and CUDA."""

import ctypes
import json
import os
import platform
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass
class Result:
    """One case, timed. Empty texts and times of zero are left out of the record."""

    name: str  # The case, such as "select.mrmr".
    work: str = ""  # The workload, in words.
    seconds: float = 0  # Our time.
    peer: str = ""  # The other side, with its version.
    peer_seconds: float = 0  # Its time on the same data in this run.
    hardware: str = ""  # The GPU's name, or "<CPU model>, N cores".
    check: str = ""  # How the answer was checked, and what that showed.
    reference_seconds: float = 0  # The peer's stored time on an H200, if it cannot run here.


def wanted(name: str) -> bool:
    """Whether this run was asked for the case."""
    return fnmatchcase(name, os.environ.get("CUPOLA_BENCH_CASES", "*"))


def median_seconds(run: Callable[[], object], wait: Callable[[], object] = lambda: None) -> float:
    """The median time of a warm call of `run`. `wait` returns when the work it queued is done."""

    def seconds_of(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            run()
        wait()
        return time.perf_counter() - start

    seconds_of(1)
    estimate = seconds_of(1)
    # One wait would be much of a short call's time.
    calls = 100 if estimate < 1e-3 else 1
    return statistics.median(seconds_of(calls) / calls for _ in range(11 if estimate < 1 else 3))


def print_result(result: Result) -> None:
    """Print the record as one line of JSON."""
    record = {key: value for key, value in asdict(result).items() if value}
    print(json.dumps({"case": record.pop("name"), **record}), flush=True)


def cpu_name() -> str:
    """The CPU's model."""
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def gpu_name() -> str:
    """The first GPU's name; empty if there is none."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return ""
    name = ctypes.create_string_buffer(256)
    failed = driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0)
    return "" if failed else name.value.decode()
