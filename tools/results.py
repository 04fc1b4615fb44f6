"""The stored results of the benchmarks, and how their figures are shown."""

import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
BENCHMARKS = ROOT / "benchmarks"
RESULTS = BENCHMARKS / "results"


def read_results(folder: str) -> list[Record]:
    path = RESULTS / f"{folder}.json"
    return json.loads(path.read_text()) if path.exists() else []


def merge_results(folder: str, record: Record) -> None:
    """Replace that case's record and keep the rest, which may be of hardware that is not here."""
    by_case = {each["case"]: each for each in [*read_results(folder), record]}
    records = [by_case[case] for case in sorted(by_case)]
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{folder}.json").write_text(json.dumps(records, indent=2) + "\n")


def other_seconds(record: Record) -> float | None:
    """The peer's time in the same run, or else its stored time."""
    return record.get("peer_seconds") or record.get("reference_seconds")


def three_digits(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def format_seconds(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{three_digits(seconds * 1e6)} µs"
    if seconds < 1:
        return f"{three_digits(seconds * 1e3)} ms"
    return f"{three_digits(seconds)} s"


def format_ratio(record: Record) -> str:
    """The other side's time over ours; empty if there is no other side."""
    other = other_seconds(record)
    return f"{three_digits(other / record['seconds'])}x" if other else ""
