from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike, NDArray

version: str
methods: list[Method]
context_options: list[tuple[Any, ...]]

class InvalidInput(ValueError): ...
class FileError(OSError): ...
class OutOfMemory(MemoryError): ...
class DeviceError(RuntimeError): ...

class Array:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def device(self) -> str: ...
    def numpy(self) -> NDArray[Any]: ...
    def __array__(self, dtype: DTypeLike | None = ..., copy: bool | None = ...) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = ...,
        max_version: tuple[int, int] | None = ...,
        dl_device: tuple[int, int] | None = ...,
        copy: bool | None = ...,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class Method:
    name: str
    doc: str
    inputs: list[tuple[Any, ...]]
    options: list[tuple[Any, ...]]
    positional_options: int
    result_title: str
    result: list[tuple[Any, ...]]
    def call(
        self, arguments: dict[str, Any], watcher: Callable[[str, int, int], object] | None
    ) -> dict[str, Any]: ...

def asarray(x: object, device: str) -> Array: ...
def release_memory() -> None: ...
