"""The benchmark runner, and the page that is made from its results."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = """
import os
from harness import Result, print_result, wanted

assert "OPENBLAS_CORETYPE" not in os.environ
for name in filter(wanted, ["demo.loss", "demo.other"]):
    print_result(Result(name, seconds=2, peer="rival", peer_seconds=1, hardware="CPU", check="ok"))
"""
STORED = {"case": "demo.gpu", "seconds": 1, "hardware": "GPU", "check": "ok"}


@pytest.fixture
def copy(root: Path, tmp_path: Path) -> Path:
    """The tools and the harness, with no benchmarks or results."""
    shutil.copytree(root / "tools", tmp_path / "tools")
    for folder in ("benchmarks/demo", "benchmarks/results", "docs"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(root / "benchmarks/harness.py", tmp_path / "benchmarks")
    return tmp_path


def bench(copy: Path, *arguments: str) -> int:
    return subprocess.run([sys.executable, copy / "tools/bench.py", copy, *arguments]).returncode


def page(copy: Path) -> str:
    subprocess.run([sys.executable, copy / "tools/performance_page.py"], check=True)
    return (copy / "docs/performance.md").read_text()


def test_new_records_join_the_stored_ones(copy: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Haswell")
    results = copy / "benchmarks/results/demo.json"
    old = [{**STORED, "reference_seconds": 3}, {**STORED, "case": "demo.loss"}]
    results.write_text(json.dumps(old))
    (copy / "benchmarks/demo/cases.py").write_text(BENCHMARK)
    (copy / "benchmarks/demo/_peer.py").write_text("raise SystemExit(1)")

    assert bench(copy, "demo", "loss") == 0
    times = {record["case"]: record["seconds"] for record in json.loads(results.read_text())}
    assert times == {"demo.gpu": 1, "demo.loss": 2}
    assert "| 3 s † | 3x † |" in page(copy)
    assert "| rival | 1 s | 0.5x |" in page(copy)


@pytest.mark.parametrize("source", ["raise SystemExit(1)", BENCHMARK.replace('"ok"', '""')])
def test_a_failed_or_unchecked_benchmark_fails_the_run(copy: Path, source: str) -> None:
    (copy / "benchmarks/demo/cases.py").write_text(source)
    assert bench(copy) == 1
    assert not list((copy / "benchmarks/results").iterdir())


def test_the_page_is_current(root: Path, copy: Path) -> None:
    for results in root.glob("benchmarks/results/*.json"):
        shutil.copy(results, copy / "benchmarks/results")
    assert page(copy) == (root / "docs/performance.md").read_text(), "run `make docs`"
