"""The CPU and CUDA objects of a kernels file share no function that calls a skeleton.

The linker keeps one copy of a shared function without a word, and one back end then runs the
other's loops.
"""

import json
import re
import subprocess
from pathlib import Path

# In the mangled names that a function refers to: a launch, a kernel's lambda, a call on exec::Gpu,
# or a call into an anonymous namespace, which is where the callers of skeletons live.
LEADS_TO_GPU = re.compile(r"cudaPushCallConfiguration|cudaLaunchKernel|__nv_h?dl_|3GpuE|_GLOBAL__N")

FAULTY = """
#include "cupola/exec/for_each.hpp"
[[gnu::noinline]] inline void clear(cupola::Context& context, float* x) {
  cupola::exec::for_each(cupola::exec::Backend(context), 9, [=] CUPOLA_FN(int i) { x[i] = 0; });
}
void entry(cupola::exec::Backend on, float* x) { clear(on.context(), x); }
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def exported(file: Path) -> dict[str, str]:
    """The kind of each symbol that an object offers the linker, by its mangled name."""
    lines = output("nm", "--defined-only", "--extern-only", file).splitlines()
    return {name: kind for _, kind, name in map(str.split, lines)}


def references(file: Path) -> dict[str, set[str]]:
    """What each inline function or template refers to. Each has a section of its own."""
    sections = output("objdump", "--reloc", file).split("RELOCATION RECORDS FOR ")
    return {
        function[1]: set(re.findall(r" R_\w+ +(\w+)", section))
        for section in sections
        if (function := re.match(r"\[\.text\.(.+)\]", section))
    }


def faults(cpu: Path, gpu: Path) -> list[str]:
    found = []
    for file, foreign in ((cpu, "cupola::exec::Gpu"), (gpu, "cupola::exec::Cpu")):
        names = output("nm", "--defined-only", "--demangle", "-j", file).splitlines()
        found += [f"{file.name} defines {name}" for name in names if foreign in name]

    on_cpu, on_gpu = exported(cpu), exported(gpu)
    from_cpu, from_gpu = references(cpu), references(gpu)
    for name in on_cpu.keys() & on_gpu.keys():
        only_from_gpu = from_gpu.get(name, set()) - from_cpu.get(name, set())
        if on_cpu[name] not in "WVu" or any(map(LEADS_TO_GPU.search, only_from_gpu)):
            found.append(f"both objects of {cpu.stem} define {output('c++filt', name).strip()}")
    return found


def kernel_objects(build: Path) -> list[tuple[Path, Path]]:
    """The two objects of each kernels file. nvcc's is built from a twin, <file>.cu."""
    objects = {
        Path(entry["file"]).resolve(): build / re.findall(r" -o (\S+)", entry["command"])[0]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    return [
        (objects[(twin.parent / twin.read_text().split('"')[1]).resolve()], objects[twin])
        for twin in objects
        if twin.name.endswith(".cpp.cu")
    ]


def test_back_ends_share_no_kernel(root: Path) -> None:
    pairs = kernel_objects(root / "build/cuda")
    assert pairs
    found = [fault for cpu, gpu in pairs for fault in faults(cpu, gpu)]
    remedy = "Give each function an exec::Backend parameter, or put it in an anonymous namespace:"
    assert not found, "\n".join([remedy, *found])


def test_a_shared_kernel_is_found(root: Path, tmp_path: Path) -> None:
    common = ["-std=c++20", "-O3", f"-I{root}/include", "-c", tmp_path / "faulty.cpp", "-o"]
    (tmp_path / "faulty.cpp").write_text(FAULTY)
    output("c++", *common, tmp_path / "cpu.o")
    output("nvcc", "-x", "cu", "--extended-lambda", *common, tmp_path / "gpu.o")
    assert faults(tmp_path / "cpu.o", tmp_path / "gpu.o") == [
        "both objects of cpu define clear(cupola::Context&, float*)"
    ]
