"""What each array library needs before and after DLPack. The native module calls these."""

import contextlib
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cupola import _native

# By the package that defines an array's class: the module whose from_dlpack makes one.
_LIBRARIES = {
    "torch": "torch",
    "cupy": "cupy",
    "jax": "jax.numpy",
    "jaxlib": "jax.numpy",
    "cupola": "cupola",
}


def asarray(x: object, device: str = "cpu") -> _native.Array:
    """Copies an array to "cpu", "cuda" or "cuda:N", so that many calls need one upload."""
    return _native.asarray(x, device)


def library_of(value: object) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((_LIBRARIES[package] for package in packages if package in _LIBRARIES), None)


def is_foreign(value: object) -> bool:
    """Whether it is an array that DLPack shares and NumPy may be unable to read."""
    if isinstance(value, np.ndarray) or hasattr(type(value), "to_pandas"):
        return False
    return hasattr(type(value), "__dlpack_device__")


def place(value: Any) -> tuple[int, int]:
    """DLPack's kind and number for the device that holds it."""
    kind, ordinal = value.__dlpack_device__() if is_foreign(value) else (1, 0)
    return int(kind), int(ordinal)


def numbers(value: Any, name: str) -> Any:
    """The array in a form that DLPack can describe, copied only if it must be."""
    if library_of(value) == "torch":
        return value.detach().resolve_conj().resolve_neg()
    if is_foreign(value):
        return value
    array = np.asanyarray(value)
    if array.dtype.kind not in "biufc":
        given = f"an array of {array.dtype}" if array.ndim else type(value).__name__
        raise TypeError(f"{name} must be an array of numbers, not {given}")
    if np.ma.is_masked(array):
        return np.where(np.ma.getmaskarray(array), np.nan, numbers(np.ma.getdata(array), name))
    # DLPack has no long double and no byte order, and counts strides in whole elements.
    dtype = {"g": "d", "G": "D"}.get(array.dtype.char, array.dtype.char)
    uneven = any(stride % array.itemsize for stride in array.strides)
    return np.array(array, dtype) if uneven else np.require(array, dtype, ["ALIGNED", "E"])


def require_writable(value: Any, name: str) -> None:
    if is_foreign(value):
        lazy = library_of(value) == "torch" and (value.is_conj() or value.is_neg())
        usable = not lazy and library_of(value) != "jax.numpy"
    elif isinstance(value, np.ndarray):
        usable = value.flags.writeable and np.may_share_memory(value, numbers(value, name))
    else:
        raise TypeError(f"{name} must be an array, not {type(value).__name__}")
    if not usable and 0 not in value.shape:
        raise _native.InvalidInput(f"{name} cannot be written in place; give an ordinary array")


def capsule(array: Any, stream: int) -> object:
    """Exports a GPU's array, making `stream` wait for the work that its library has queued."""
    with contextlib.ExitStack() as stack:
        if library_of(array) == "torch":  # It exports only from its current device.
            stack.enter_context(importlib.import_module("torch").cuda.device(array.device))
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # From before DLPack had versions.
            return array.__dlpack__(stream=stream)


def like(array: _native.Array, model: object) -> Any:
    """`array` in the library of `model`, without a copy."""
    library = library_of(model)
    if library is None and array.device == "cpu":
        return array.numpy()
    if library is None or library == "cupola":
        return array
    return importlib.import_module(library).from_dlpack(array)


def on_host(array: Any) -> NDArray[Any]:
    return asarray(array).numpy() if is_foreign(array) else np.asarray(array)
