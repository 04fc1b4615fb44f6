"""Each way of installing gives a Cupola that does its job outside the checkout."""

import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

TABLE = "noise,signal,label\n" + "".join(f"{i % 2},{i % 3},{'abc'[i % 3]}\n" for i in range(60))
SCRIPT = """
import cupola, pandas
table = pandas.read_csv("table.csv")
assert cupola.learn.select_features(table[["noise", "signal"]], table["label"], 1).indices[0] == 1
print(cupola.__file__)
"""


def run(*command: str | Path, cwd: Path | None = None, **variables: str | Path) -> str:
    environment = {**os.environ, "PYTHONPATH": "", **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_from_cache(scratch: Path, *command: str | Path) -> None:
    """Run a build, and warn if it compiled anything again: CI's time depends on that."""
    log = scratch / "ccache.log"
    log.write_text("")
    run(*command, CCACHE_STATSLOG=log)
    compilations = log.read_text().split("# ")[1:]
    missed = [entry.split()[0] for entry in compilations if "cache_hit" not in entry]
    if missed:
        warnings.warn(f"ccache lacked {len(missed)} objects: {' '.join(missed)}", stacklevel=2)


def check_command(home: Path, scratch: Path) -> None:
    """The command under `home` is native, loads the library there, and needs no Python."""
    command = home / "bin/cupola"
    assert f"libcupola.so => {home}" in run("ldd", command)
    (scratch / "table.csv").write_text(TABLE)
    picked = run(command, "select", "table.csv", "--target=label", "-k", "1", cwd=scratch, PATH="")
    assert "signal" in picked


def check_package(python: Path, home: Path, scratch: Path, **variables: Path) -> None:
    check_command(home, scratch)
    assert run(python, "-c", SCRIPT, cwd=scratch, **variables).startswith(str(home))


@pytest.fixture(scope="module")
def prefix(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A plain CMake install, moved after it was made."""
    scratch = tmp_path_factory.mktemp("cmake")
    build = root / "build/plain"
    no_python = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Python", "Python3")]
    run("cmake", "--fresh", "-S", root, "-B", build, "-G", "Ninja", *no_python)
    build_from_cache(scratch, "cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", scratch / "first")
    return (scratch / "first").rename(scratch / "moved")


@pytest.fixture(scope="module")
def wheel(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    scratch = tmp_path_factory.mktemp("wheel")
    build_from_cache(
        scratch, sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", scratch, root
    )
    return next(scratch.glob("*.whl"))


@pytest.fixture(scope="module")
def python(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A new environment. The tests share it so that the dependencies are installed once."""
    home = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", home)
    return home / "bin/python"


def test_cmake_install(prefix: Path, tmp_path: Path) -> None:
    check_command(prefix, tmp_path)


@pytest.mark.parametrize("nvcc", [True, False], ids=["nvcc", "no nvcc"])
def test_examples_find_the_package(root: Path, prefix: Path, tmp_path: Path, nvcc: bool) -> None:
    source = shutil.copytree(root / "examples", tmp_path / "examples")
    build = tmp_path / "build"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}"]
    if not nvcc:
        options.append("-DCMAKE_CUDA_COMPILER=NOTFOUND")
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build)
    run(build / "select_features", cwd=tmp_path)
    assert "0.6" in run(build / "randomized_svd", cwd=tmp_path)
    run(build / "own_kernel", cwd=tmp_path)
    assert (".nv_fatbin" in run("readelf", "--sections", build / "own_kernel")) == nvcc


def test_wheel(wheel: Path, python: Path, tmp_path: Path) -> None:
    run(python, "-m", "pip", "install", "--no-compile", wheel)
    check_package(python, python.parents[1], tmp_path)


def test_wheel_in_a_target_folder(wheel: Path, tmp_path: Path) -> None:
    target = tmp_path / "target"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, wheel)
    check_package(Path(sys.executable), target, tmp_path, PYTHONPATH=target)


def test_git_url(root: Path, python: Path, tmp_path: Path) -> None:
    run(python, "-m", "pip", "uninstall", "--yes", "cupola")
    build_from_cache(tmp_path, python, "-m", "pip", "install", f"git+{root.as_uri()}")
    check_package(python, python.parents[1], tmp_path)


def test_bundle(root: Path, tmp_path: Path) -> None:
    run("tar", "--extract", "--file", root / "build/cupola-bundle.tar.xz", cwd=tmp_path)
    bundle = tmp_path / "cupola-bundle"
    check_package(Path(sys.executable), bundle, tmp_path, PYTHONPATH=bundle / "python")
    assert f"libtbb.so.12 => {bundle}" in run("ldd", bundle / "bin/test_core")
    assert "PASSED" in run(bundle / "run", "test", "core")
