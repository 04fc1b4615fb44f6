"""A large NumPy array to the GPU, against one cudaMemcpy into memory that is ready for it."""

import numpy as np

import cupola
from harness import Result, gpu_name, median_seconds, print_result, wanted


def main() -> None:
    if not wanted("exec.upload") or not gpu_name():
        return
    import cupy

    values = np.random.default_rng(0).random(2**28, dtype=np.float32)
    uploaded = cupy.from_dlpack(cupola.asarray(values, device="cuda"))
    if not np.array_equal(uploaded.get(), values):
        raise SystemExit("the upload is wrong")
    runtime = cupy.cuda.runtime
    print_result(
        Result(
            "exec.upload",
            work="1 GiB NumPy array to the device, from Python",
            seconds=median_seconds(
                lambda: cupola.asarray(values, device="cuda"), runtime.deviceSynchronize
            ),
            peer="cudaMemcpy from pageable memory",
            peer_seconds=median_seconds(
                lambda: runtime.memcpy(
                    uploaded.data.ptr, values.ctypes.data, values.nbytes, runtime.memcpyHostToDevice
                ),
                runtime.deviceSynchronize,
            ),
            hardware=gpu_name(),
            check="every element, read back by CuPy, equals the source",
        )
    )


if __name__ == "__main__":
    main()
