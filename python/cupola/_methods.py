"""Makes Python's functions and result classes from the native tables of fields."""

import inspect
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cupola import _native, _results
from cupola._progress import watching


class Field(NamedTuple):
    name: str
    help: str
    annotation: str
    default: Any = inspect.Parameter.empty
    choices: Sequence[str] = ()

    @property
    def description(self) -> str:
        names = ", ".join(f'"{choice}"' for choice in self.choices)
        return f"{self.help} One of {names}." if names else self.help


# The keywords that every method has.
COMMON = [
    *(Field(*row) for row in _native.context_options),
    Field(
        "progress",
        "Whether to show a bar, or a function to call with the stage, done and total. By default "
        "a bar appears after a second in a terminal or a notebook.",
        "Progress",
        None,
    ),
]


def fields(rows: list[tuple[Any, ...]]) -> list[Field]:
    return [Field(*row) for row in rows]


def publish(module: dict[str, Any]) -> None:
    """Fills the globals of `cupola.<folder>` with that folder's methods and their results."""
    for method in _native.methods:
        folder, _, name = f"cupola.{method.name}".rpartition(".")
        if folder != module["__name__"]:
            continue
        title = method.result_title
        if title and title not in _results.classes:
            doc = f"What {name} returns.\n\n{_section('Attributes', fields(method.result))}"
            namespace = {"__module__": folder, "__doc__": doc}
            _results.classes[title] = type(title, (_results.Result,), namespace)
        names = {title: _results.classes[title]} if title else {}
        module.update(names, **{name: _function(method, folder, name)})
        module["__all__"] = sorted({*module.get("__all__", ()), *names, name})


def _function(method: _native.Method, module: str, name: str) -> Callable[..., Any]:
    parameters = fields(method.inputs) + fields(method.options) + COMMON
    positional = len(method.inputs) + method.positional_options
    kinds = (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature(
        [
            inspect.Parameter(field.name, kinds[position < positional], default=field.default)
            for position, field in enumerate(parameters)
        ]
    )
    result = _results.classes.get(method.result_title)

    def function(*args: Any, **keywords: Any) -> Any:
        try:
            arguments = signature.bind(*args, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{name}(): {error}; it takes {signature}") from None
        with watching(arguments.pop("progress", None)) as watcher:
            found = method.call(arguments, watcher)
        if found.get("warning"):
            warnings.warn(found["warning"], stacklevel=2)
        return result(**found) if result else found.get("array", arguments.get("out"))

    paragraphs = [_wrap(paragraph) for paragraph in method.doc.split("\n\n")]
    function.__doc__ = "\n\n".join([*paragraphs, _section("Parameters", parameters)])
    function.__name__ = function.__qualname__ = name
    function.__module__ = module
    function.__dict__["__signature__"] = signature
    return function


def _section(title: str, rows: list[Field]) -> str:
    """In NumPy's style."""
    entries = [f"{row.name} : {row.annotation}\n{_wrap(row.description, '    ')}" for row in rows]
    return "\n".join([title, "-" * len(title), *entries])


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 88, initial_indent=indent, subsequent_indent=indent)
