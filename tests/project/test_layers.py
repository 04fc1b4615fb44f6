"""Includes point only down the layers of docs/architecture.md."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

FIELDS = "learn nn genomics vision medical astro particles fem physics verify exact crypto"
LAYERS = [
    "core",
    "exec",
    "io jit simulation",
    "linalg signal sparse sorting graph optimize geometry",
    FIELDS,
    "machine kernels parboil",
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer.split()}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)

Includes = list[tuple[Path, Path]]


@pytest.fixture(scope="module")
def folders(root: Path) -> dict[Path, str]:
    """The folder that each file of the library belongs to."""
    return {
        file: file.relative_to(top).parts[0]
        for top in (root / "include/cupola", root / "src")
        for file in top.glob("*/**/*")
        if file.suffix in (".cpp", ".hpp", ".cu", ".cuh")
    }


@pytest.fixture(scope="module")
def includes(root: Path, folders: dict[Path, str]) -> Includes:
    """Each file of the library, paired with each of the library's files that it includes."""
    pairs = [
        (file, (place / name).resolve())
        for file in folders
        for name in INCLUDE.findall(file.read_text())
        for place in (file.parent, root / "include", root / "src")
    ]
    return [(file, included) for file, included in pairs if included in folders]


def may_include(user: str, used: str) -> bool:
    if user != used and {user, used} <= set(FIELDS.split()):
        return False
    return HEIGHT[used] <= HEIGHT[user]


def test_every_folder_has_a_layer(folders: dict[Path, str]) -> None:
    assert set(folders.values()) <= set(HEIGHT)


def test_includes_point_down(folders: dict[Path, str], includes: Includes) -> None:
    assert includes
    wrong = [f"{a} includes {b}" for a, b in includes if not may_include(folders[a], folders[b])]
    assert not wrong, "\n".join(["Move what is shared down a layer:", *wrong])


def test_folders_form_no_cycle(folders: dict[Path, str], includes: Includes) -> None:
    order: TopologicalSorter[str] = TopologicalSorter()
    for file, included in includes:
        if folders[file] != folders[included]:
            order.add(folders[file], folders[included])
    order.prepare()


def test_public_headers_include_no_private_one(root: Path, includes: Includes) -> None:
    public = root / "include"
    assert not [(a, b) for a, b in includes if public in a.parents and public not in b.parents]
