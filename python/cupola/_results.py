"""The base of every result class, and reading the command's .npz files."""

import os
import reprlib
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cupola._arrays import on_host
from cupola._native import InvalidInput

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMAT = 1
_SHOWN = 6  # A repr gives this many elements of an array or a list.

classes: dict[str, type["Result"]] = {}


class Result:
    """What a method returns: one attribute for each of its fields."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __repr__(self) -> str:
        lines = "".join(f"    {name}={_brief(value)},\n" for name, value in vars(self).items())
        return f"{type(self).__name__}(\n{lines})"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the result on `ax`, or on a new figure, and returns the axes."""
        from cupola._figures import draw

        return draw(self, ax)


def _brief(value: Any) -> str:
    if isinstance(value, str):  # Whole, since it may hold a warning.
        return repr(value)
    if not hasattr(value, "shape"):
        brief = reprlib.Repr()
        brief.maxlist, brief.maxstring = _SHOWN, 80
        return brief.repr(value)
    shape = tuple(value.shape)
    # A large array is not fetched from a GPU just to be shown.
    if len(shape) != 1 or shape[0] > 1000:
        return f"<{str(value.dtype).rpartition('.')[2]} array of shape {shape}>"
    first = on_host(value)[:_SHOWN].tolist()
    words = [f"{number:.4g}" if isinstance(number, float) else str(number) for number in first]
    return f"[{', '.join(words)}{f', ... {shape[0]} in all' if shape[0] > _SHOWN else ''}]"


def load(path: str | os.PathLike[str]) -> Any:
    """Opens a result that the command wrote with --output."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            fields = {name: _from_stored(archive[name]) for name in archive.files}
        version, title = fields.pop("cupola_format"), fields.pop("cupola_title")
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InvalidInput(f"{path} is not a result that cupola wrote with --output") from error
    if version > _FORMAT or title not in classes:
        raise InvalidInput(
            f"{path} holds a {title} in format {version}, which is newer than this Cupola; "
            "upgrade the package"
        )
    return classes[title](**fields)


def _from_stored(array: Any) -> Any:
    if array.dtype.kind == "S":  # A table's column names may be in any encoding.
        return np.char.decode(array, "utf-8", "replace").tolist()
    return array if array.ndim else array.item()
