"""The examples in the documentation run, and what is generated is current."""

import re
import runpy
import shlex
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GENERATOR = ROOT / "python/generate.py"
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(python|console)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def run_console(block, command):
    """A terminal shows both streams in order. A line of ... stands for any lines."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, *shown = entry.rstrip("\n").split("\n")
        program, *words = shlex.split(line, comments=True)
        if program == "cupola":
            done = subprocess.run(
                [command.path, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            parts = (r"(?:.*\n)*?" if text == "..." else re.escape(text + "\n") for text in shown)
            assert re.fullmatch("".join(parts), done.stdout), f"{line} printed:\n{done.stdout}"
            assert done.returncode == 0 or shown[-1].startswith("cupola: ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, command):
    """The examples of one page share a folder and Python's names."""
    names = {}
    for _, language, indented in BLOCK.findall(page.read_text(encoding="utf-8")):
        block = textwrap.dedent(indented)
        if language == "python":
            exec(compile(block, str(page), "exec"), names)
        else:
            run_console(block, command)


@pytest.mark.skipif(not GENERATOR.exists(), reason="this is not a checkout of the source")
def test_stubs_and_reference_are_current():
    for path, text in runpy.run_path(str(GENERATOR))["generated"]().items():
        assert path.read_text(encoding="utf-8") == text, f"run make docs to rewrite {path}"
