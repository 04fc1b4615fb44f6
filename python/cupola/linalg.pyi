# Written by python/generate.py from the tables of fields in C++; do not edit.

from typing import Any

from cupola._progress import Progress
from cupola._results import Result

class Pca(Result):
    """What pca returns.

    Attributes
    ----------
    u : Any
        The left singular vectors, as k orthonormal columns.
    s : Any
        The k largest singular values, descending.
    vt : Any
        The right singular vectors, as k orthonormal rows whose largest entries are
        positive.
    residuals : Any
        For each value, the larger of the norms of A v - s u and A' u - s v.
    error : float
        The largest relative error of a singular value, estimated from the residuals.
    converged : bool
        Whether that error is within the tolerance.
    iterations : int
        The number of iterations run.
    warning : str
        Says so if it gave up on the tolerance; otherwise empty.
    device : str
        Where it ran.
    mean : Any
        The mean of each column.
    explained_variance : Any
        The variance along each component: s squared, over the rows less one.
    explained_variance_ratio : Any
        The same as a share of the total variance.
    """

    u: Any
    s: Any
    vt: Any
    residuals: Any
    error: float
    converged: bool
    iterations: int
    warning: str
    device: str
    mean: Any
    explained_variance: Any
    explained_variance_ratio: Any

class Svd(Result):
    """What randomized_svd returns.

    Attributes
    ----------
    u : Any
        The left singular vectors, as k orthonormal columns.
    s : Any
        The k largest singular values, descending.
    vt : Any
        The right singular vectors, as k orthonormal rows whose largest entries are
        positive.
    residuals : Any
        For each value, the larger of the norms of A v - s u and A' u - s v.
    error : float
        The largest relative error of a singular value, estimated from the residuals.
    converged : bool
        Whether that error is within the tolerance.
    iterations : int
        The number of iterations run.
    warning : str
        Says so if it gave up on the tolerance; otherwise empty.
    device : str
        Where it ran.
    """

    u: Any
    s: Any
    vt: Any
    residuals: Any
    error: float
    converged: bool
    iterations: int
    warning: str
    device: str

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

def pca(
    A: Any,
    k: int,
    *,
    tolerance: float = 0.0001,
    iterations: int = 0,
    max_iterations: int = 200,
    oversampling: int = -1,
    seed: int = 0,
    device: str = "auto",
    threads: int = 0,
    memory_limit: int = 0,
    progress: Progress = None,
) -> Pca:
    """Finds the first k principal components of samples in rows.

    This is `randomized_svd` of A less its column means, which is never formed. The rows of
    `vt` are the components, and `u * s` are the samples' scores.

    Parameters
    ----------
    A : Any
        Samples in rows: an array, a sparse matrix or a data frame.
    k : int
        The number of components.
    tolerance : float
        The relative error to reach in each singular value.
    iterations : int
        Run exactly this many iterations, of two passes over the matrix each; 0 iterates to
        the tolerance.
    max_iterations : int
        Give up on the tolerance after this many iterations.
    oversampling : int
        Vectors to carry beyond k, which speed convergence; -1 for about three quarters of
        k, and at least 10.
    seed : int
        Chooses the random start.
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

def randomized_svd(
    A: Any,
    k: int,
    *,
    tolerance: float = 0.0001,
    iterations: int = 0,
    max_iterations: int = 200,
    oversampling: int = -1,
    seed: int = 0,
    device: str = "auto",
    threads: int = 0,
    memory_limit: int = 0,
    progress: Progress = None,
) -> Svd:
    """Finds the k largest singular values of a matrix, and their vectors.

    It iterates from a random start until the values are within the tolerance, and
    `converged` says whether they got there. A sparse matrix stays sparse.

    Parameters
    ----------
    A : Any
        An array, a sparse matrix or a data frame.
    k : int
        The number of singular values.
    tolerance : float
        The relative error to reach in each singular value.
    iterations : int
        Run exactly this many iterations, of two passes over the matrix each; 0 iterates to
        the tolerance.
    max_iterations : int
        Give up on the tolerance after this many iterations.
    oversampling : int
        Vectors to carry beyond k, which speed convergence; -1 for about three quarters of
        k, and at least 10.
    seed : int
        Chooses the random start.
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
