"""Run the benchmarks, and merge their records into benchmarks/results/<folder>.json."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from results import BENCHMARKS, Record, format_ratio, format_seconds, merge_results


def commands(folder: Path, programs: Path) -> list[list[str]]:
    """How to start each benchmark of a folder. A build without CUDA has no program for a .cu."""
    found = []
    for source in sorted(folder.glob("[!_]*")):
        program = programs / folder.name / source.stem
        if source.suffix == ".py":
            found.append([sys.executable, str(source)])
        elif source.suffix in (".cpp", ".cu") and program.exists():
            found.append([str(program)])
    return found


def environment(cases: str) -> dict[str, str]:
    # Naming a core type can halve the speed of a peer.
    dropped = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    imports = [str(BENCHMARKS), variables.get("PYTHONPATH", "")]
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, imports))
    variables["CUPOLA_BENCH_CASES"] = f"*{cases}*"
    return variables


def parse(line: str) -> Record:
    record = json.loads(line)
    missing = [key for key in ("case", "seconds", "hardware", "check") if not record.get(key)]
    if missing:
        sys.exit(f"bench: this record lacks {' and '.join(missing)}: {line}")
    return record


def run(command: list[str], folder: str, cases: str) -> bool:
    """Run one benchmark, storing each record as it comes. Returns whether it succeeded."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment(cases)
    ) as job:
        for line in job.stdout or ():
            if not line.startswith("{"):
                print(line, end="", flush=True)
                continue
            record = parse(line)
            merge_results(folder, record)
            time = format_seconds(record["seconds"])
            summary = f"{record['case']:<22} {time:>9} {format_ratio(record):>8}  {record['check']}"
            print(summary, flush=True)
    return job.returncode == 0


def main() -> None:
    folders = [path.name for path in sorted(BENCHMARKS.glob("[!_]*/")) if path.name != "results"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built benchmarks")
    parser.add_argument("field", nargs="?", default="all", choices=["all", *folders])
    parser.add_argument("cases", nargs="?", default="", help="part of a case's name; may hold *")
    arguments = parser.parse_args()

    failed = []
    for folder in folders if arguments.field == "all" else [arguments.field]:
        for command in commands(BENCHMARKS / folder, arguments.programs):
            if not run(command, folder, arguments.cases):
                failed.append(command[-1])
    if failed:
        sys.exit(f"bench: failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
