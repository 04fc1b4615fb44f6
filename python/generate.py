"""Writes the package's stubs and docs/reference.md from the tables of the installed Cupola."""

import importlib
import inspect
import json
import textwrap
from pathlib import Path

from cupola import _native
from cupola._methods import COMMON, Field, fields

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Written by python/generate.py from the tables of fields in C++; do not edit."


def literal(value: object) -> str:
    if isinstance(value, complex) and not value.imag:
        value = value.real
    return json.dumps(value) if isinstance(value, str) else repr(value)


def parameter_list(method: _native.Method, *, typed: bool) -> list[str]:
    words = []
    for field in fields(method.inputs) + fields(method.options) + COMMON:
        word = f"{field.name}: {field.annotation}" if typed else field.name
        if field.default is not inspect.Parameter.empty:
            word += (" = " if typed else "=") + literal(field.default)
        words.append(word)
    words.insert(len(method.inputs) + method.positional_options, "*")
    return words


def docstring(documented: object) -> str:
    return textwrap.indent(f'"""{documented.__doc__}\n"""', "    ")


def stub(folder: str, methods: list[_native.Method]) -> str:
    module = importlib.import_module(f"cupola.{folder}")
    classes = {method.result_title: method for method in methods if method.result_title}
    imports = "from cupola._progress import Progress"
    imports += "\nfrom cupola._results import Result" if classes else ""
    blocks = [f"# {NOTICE}", "from typing import Any", imports]
    for title, method in classes.items():
        members = [f"    {field.name}: {field.annotation}" for field in fields(method.result)]
        blocks += [f"class {title}(Result):\n{docstring(vars(module)[title])}", "\n".join(members)]
    for method in methods:
        name = method.name.partition(".")[2]
        parameters = "".join(f"    {word},\n" for word in parameter_list(method, typed=True))
        returned = method.result_title or "Any"
        blocks.append(f"def {name}(\n{parameters}) -> {returned}:\n{docstring(vars(module)[name])}")
    return "\n\n".join(blocks) + "\n"


def table(heading: str, rows: list[Field], *, defaults: bool) -> str:
    lines = [[heading, "Type", "Default", "Meaning"], ["---"] * 4]
    for field in rows:
        default = "" if field.default is inspect.Parameter.empty else f"`{literal(field.default)}`"
        kind = "array" if field.annotation == "Any" else field.annotation
        lines.append([f"`{field.name}`", kind, default, field.description.replace("|", r"\|")])
    cells = lines if defaults else [line[:2] + line[3:] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def reference(methods: list[_native.Method]) -> str:
    blocks = [
        f"<!-- {NOTICE} -->",
        "# Reference",
        "The options and results of every method. They have the same names in C++, in\n"
        "[Python](python.md) and in the [command](command.md)'s files, and an option such as\n"
        "`memory_limit` is the flag `--memory-limit`.",
        "## Options of every method",
        table("Option", COMMON, defaults=True),
    ]
    for method in methods:
        call = f"cupola.{method.name}({', '.join(parameter_list(method, typed=False))})"
        blocks += [
            f"## {method.name}",
            f"```text\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```",
            *(textwrap.fill(paragraph, 100) for paragraph in method.doc.split("\n\n")),
            table("Argument", fields(method.inputs) + fields(method.options), defaults=True),
        ]
        if method.result_title:
            blocks += [
                f"It returns `{method.result_title}`:",
                table("Field", fields(method.result), defaults=False),
            ]
    return "\n\n".join(blocks) + "\n"


def generated() -> dict[Path, str]:
    methods = sorted(_native.methods, key=lambda method: method.name)
    files = {ROOT / "docs/reference.md": reference(methods)}
    for folder in {method.name.partition(".")[0] for method in methods}:
        own = [method for method in methods if method.name.startswith(f"{folder}.")]
        files[ROOT / f"python/cupola/{folder}.pyi"] = stub(folder, own)
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
