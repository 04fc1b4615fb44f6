# Written by python/generate.py from the tables of fields in C++; do not edit.

from typing import Any

from cupola._progress import Progress

def matmul_batched(
    a: Any,
    b: Any,
    out: Any = None,
    *,
    op_a: str = "n",
    op_b: str = "n",
    alpha: complex = 1.0,
    beta: complex = 0.0,
    check_finite: bool = True,
    device: str = "auto",
    threads: int = 0,
    memory_limit: int = 0,
    progress: Progress = None,
) -> Any:
    """Multiplies many small matrices: alpha op(a) op(b) + beta out.

    The last two axes are the matrices, and the others broadcast as in NumPy. It returns the
    array of products, which is out if that is given.

    Parameters
    ----------
    a : Any
        Matrices of m x k after op_a, real or complex.
    b : Any
        Matrices of k x n after op_b.
    out : Any
        Where to write the m x n products; they are computed in its type.
    op_a : str
        Use each matrix of a as it is (n), transposed (t), or transposed and conjugated (c).
        One of "n", "t", "c".
    op_b : str
        The same for b. One of "n", "t", "c".
    alpha : complex
        The factor of the product.
    beta : complex
        The factor of out's own values; at 0 they are not read.
    check_finite : bool
        Refuse NaN and infinity, rather than let them spread through the product.
    device : str
        Where to run: auto (the faster), cpu, cuda, cuda:N, or a list with commas.
    threads : int
        The most CPU threads to use; 0 for all.
    memory_limit : int
        The most bytes to allocate on a GPU, or to use as buffers on the CPU; 0 for no
        limit.
    progress : Progress
        Whether to show a bar, or a function to call with the stage, done and total. By
        default a bar appears after a second in a terminal or a notebook.
    """
