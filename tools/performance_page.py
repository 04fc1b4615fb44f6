"""Write docs/performance.md from benchmarks/results/."""

from results import (
    RESULTS,
    ROOT,
    Record,
    format_ratio,
    format_seconds,
    other_seconds,
    read_results,
)

INTRODUCTION = """\
# Performance

<!-- `make docs` writes this page from benchmarks/results/. -->

`make bench FIELD=<folder>` measures these figures. Each case checks its answer, then takes the
median time of warm calls through the public interface, with the peer on the same data and cores in
the same run. Calls under 1 ms are timed as 100 queued calls and one wait, on both sides.

The ratio is the peer's time over Cupola's: **under 1, Cupola is slower**. Every case is listed.
"""

STORED = "† The peer did not run beside Cupola. Its stored time on an NVIDIA H200 stands in."
COLUMNS = ["Case", "Work", "Hardware", "Cupola", "Peer", "Peer's time", "Ratio", "Check"]
ALIGNMENT = ["---", "---", "---", "---:", "---", "---:", "---:", "---"]


def uses_stored_time(record: Record) -> bool:
    return bool(record.get("reference_seconds")) and not record.get("peer_seconds")


def cells(record: Record) -> list[str]:
    other = other_seconds(record)
    mark = " †" if uses_stored_time(record) else ""
    return [
        f"`{record['case']}`",
        record.get("work", ""),
        record["hardware"],
        format_seconds(record["seconds"]),
        record.get("peer", ""),
        format_seconds(other) + mark if other else "",
        format_ratio(record) + mark,
        record["check"],
    ]


def section(folder: str, records: list[Record]) -> str:
    lines = [f"## {folder}", ""]
    for row in [COLUMNS, ALIGNMENT, *map(cells, records)]:
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |")
    if any(map(uses_stored_time, records)):
        lines += ["", STORED]
    return "\n".join(lines) + "\n"


def main() -> None:
    folders = sorted(path.stem for path in RESULTS.glob("*.json"))
    sections = [section(folder, read_results(folder)) for folder in folders]
    (ROOT / "docs/performance.md").write_text("\n".join([INTRODUCTION, *sections]))


if __name__ == "__main__":
    main()
