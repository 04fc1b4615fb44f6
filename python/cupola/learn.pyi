# Written by python/generate.py from the tables of fields in C++; do not edit.

from typing import Any

from cupola._progress import Progress
from cupola._results import Result

class Clustering(Result):
    """What kmeans returns.

    Attributes
    ----------
    labels : Any
        Each sample's nearest centre, counting from 0.
    centers : Any
        One row for each cluster, in double precision.
    sizes : Any
        The number of samples in each cluster, or their weight.
    inertia : float
        The weighted sum of squared distances from the samples to their centres.
    iterations : int
        How many the kept run took.
    stop : str
        Why it stopped. One of "converged", "tol", "max_iter".
    device : str
        Where it ran.
    """

    labels: Any
    centers: Any
    sizes: Any
    inertia: float
    iterations: int
    stop: str
    device: str

class Selection(Result):
    """What select_features returns.

    Attributes
    ----------
    indices : Any
        The picked columns in order, counting from 0.
    names : list[str]
        The names of the picked columns.
    scores : Any
        Each pick's score when it was picked, in bits.
    relevance : Any
        Every column's mutual information with the target, in bits.
    levels : Any
        The number of levels found in every column.
    binned : Any
        The columns that were cut into bins.
    edges : Any
        For each binned column, the least value of each bin after the first, padded with
        infinity.
    target_edges : Any
        The same for the target; empty if it was not binned.
    binning : str
        What was binned and how; empty if nothing was.
    warning : str
        Names a target or pick with too many levels to trust; otherwise empty.
    method : str
        The criterion used. One of "mrmr", "jmi", "disr".
    device : str
        Where it ran.
    """

    indices: Any
    names: list[str]
    scores: Any
    relevance: Any
    levels: Any
    binned: Any
    edges: Any
    target_edges: Any
    binning: str
    warning: str
    method: str
    device: str

def kmeans(
    X: Any,
    k: int,
    init: Any = "k-means++",
    *,
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 0.0001,
    seed: int = 0,
    sample_weight: Any = None,
    device: str = "auto",
    threads: int = 0,
    memory_limit: int = 0,
    progress: Progress = None,
) -> Clustering:
    """Divides samples into k clusters by Lloyd's iterations.

    Every label is that of the nearest centre in double precision, and ties go to the
    lowest. A cluster that empties takes the sample that is farthest from its centre.

    Parameters
    ----------
    X : Any
        Samples in rows: an array or a data frame of numbers.
    k : int
        The number of clusters.
    init : Any
        The first centres as an array of k rows, or how to draw them. One of "k-means++",
        "random".
    n_init : int
        How many starts to draw; the run of least inertia is kept.
    max_iter : int
        The most iterations of one run.
    tol : float
        Stop once the centres' squared moves sum to at most this times the columns' mean
        variance; 0 runs until no label changes.
    seed : int
        The seed of the draws.
    sample_weight : Any
        A weight of 0 or more for each sample; by default all are 1.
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

def kmeans_predict(
    X: Any,
    centers: Any,
    *,
    sample_weight: Any = None,
    device: str = "auto",
    threads: int = 0,
    memory_limit: int = 0,
    progress: Progress = None,
) -> Clustering:
    """Gives each sample to the nearest of some centres, which stay where they are.

    Parameters
    ----------
    X : Any
        Samples in rows: an array or a data frame of numbers.
    centers : Any
        One row for each cluster, such as the centers that kmeans found.
    sample_weight : Any
        Each sample's weight in the inertia and the sizes.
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

def select_features(
    X: Any,
    y: Any,
    k: int,
    method: str = "mrmr",
    *,
    binning: str = "frequency",
    bins: int = 10,
    max_levels: int = 0,
    precision: str = "double",
    device: str = "auto",
    threads: int = 0,
    memory_limit: int = 0,
    progress: Progress = None,
) -> Selection:
    """Picks the k columns that together say most about a target.

    Columns are picked one at a time by mRMR, JMI or DISR as FEAST defines them; ties go to
    the lowest index. Whole numbers and categories are levels, real values are binned, and
    missing values are a level of their own.

    Parameters
    ----------
    X : Any
        Samples in rows: an array, a sparse matrix or a data frame.
    y : Any
        The target of each sample, or the name of a column to take out of X.
    k : int
        The number of columns to pick.
    method : str
        The criterion that scores a candidate. One of "mrmr", "jmi", "disr".
    binning : str
        How real-valued columns are cut: by equal frequency, by equal width, or not at all.
        One of "frequency", "width", "none".
    bins : int
        The number of bins of a real-valued column.
    max_levels : int
        Also bin columns of whole numbers that have more distinct values than this; 0 never
        does.
    precision : str
        Logarithms in double precision, or from a 16-bit table (each information term within
        7.4e-4 bits). One of "double", "fixed".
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
