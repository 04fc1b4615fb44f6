"""Published GPU methods under one roof, for the CPU and CUDA."""

from cupola import learn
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
    "load",
    "release_memory",
]
