"""Published GPU methods under one roof, for the CPU and CUDA."""

# NumPy comes first so that its C++ runtime, which in conda is newer than the system's, is the one
# that loads. Otherwise pandas and matplotlib cannot be imported afterwards.
import numpy  # noqa: F401

from cupola import learn, linalg
from cupola._arrays import asarray
from cupola._native import (
    Array,
    DeviceError,
    FileError,
    InvalidInput,
    OutOfMemory,
    release_memory,
)
from cupola._native import version as __version__
from cupola._results import Result, load

__all__ = [
    "Array",
    "DeviceError",
    "FileError",
    "InvalidInput",
    "OutOfMemory",
    "Result",
    "__version__",
    "asarray",
    "learn",
    "linalg",
    "load",
    "release_memory",
]
