"""The progress bar of a call."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

Watcher = Callable[[str, int, int], object]
Progress = bool | Watcher | None

_DELAY_SECONDS = 1.0


class _Bar:
    """A tqdm bar that starts again at each stage. Quick calls never import tqdm."""

    def __init__(self, delay: float) -> None:
        self._due = time.monotonic() + delay
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        if self._bar is None or (self._bar.desc, self._bar.total or 0) != (stage, total):
            from tqdm.auto import tqdm

            self.close()
            self._bar = tqdm(desc=stage, initial=done, total=total or None, leave=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextlib.contextmanager
def watching(progress: Progress) -> Iterator[Watcher | None]:
    if callable(progress):
        yield progress
    elif not isinstance(progress, bool | None):
        raise TypeError(f"progress must be bool, callable or None, not {type(progress).__name__}")
    elif progress or (progress is None and _is_watched()):
        with contextlib.closing(_Bar(0 if progress else _DELAY_SECONDS)) as bar:
            yield bar
    else:
        yield None


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
