"""One figure for each kind of result, shared by `.plot()` and the command's --plot."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cupola._arrays import on_host
from cupola._native import InvalidInput

_MOST_NAMES = 50  # More cannot be read on one axis.
_LONGEST_NAME = 32


def draw(result: object, ax: Axes | None) -> Axes:
    title = type(result).__name__
    if title not in _FIGURES:
        raise InvalidInput(f"a {title} has no figure")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    _FIGURES[title](result, ax)
    return ax


def _selection(result: Any, ax: Axes) -> None:
    scores = on_host(result.scores)
    picks = np.arange(1, len(scores) + 1)
    relevance = on_host(result.relevance)[on_host(result.indices)]
    ax.barh(picks, relevance, color="lightsteelblue", label="information about the target")
    ax.plot(scores, picks, "o-", color="darkorange", markersize=4, label="score when picked")
    if len(picks) <= _MOST_NAMES:
        names = [_shortened(name) for name in result.names]
        size = min(10, 260 / len(picks))
        ax.set_yticks(picks, names, parse_math=False, usetex=False, fontsize=size)
    method = "mRMR" if result.method == "mrmr" else result.method.upper()
    ax.set(title=f"Columns picked by {method}", xlabel="bits", ylabel="in order of picking")
    ax.set_ylim(len(picks) + 0.6, 0.4)
    ax.legend()


def _spectrum(result: Any, ax: Axes) -> None:
    values = on_host(result.s)
    ranks = np.arange(1, len(values) + 1)
    ax.plot(ranks, values, "o-", color="darkorange", markersize=4)
    if values[0] > 100 * values[-1] > 0:
        ax.set_yscale("log")
    title = "Singular values" if result.converged else "Singular values (not converged)"
    ax.set(title=title, xlabel="rank", ylabel="singular value")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def _variances(result: Any, ax: Axes) -> None:
    shares = 100 * on_host(result.explained_variance_ratio)
    ranks = np.arange(1, len(shares) + 1)
    ax.bar(ranks, shares, color="lightsteelblue", label="each component")
    ax.plot(ranks, shares.cumsum(), "o-", color="darkorange", markersize=4, label="in total")
    title = "Explained variance" if result.converged else "Explained variance (not converged)"
    ax.set(title=title, xlabel="component", ylabel="% of the variance")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.legend()


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


def _clustering(result: Any, ax: Axes) -> None:
    centers, sizes = on_host(result.centers), on_host(result.sizes)
    labels = ["column 0", "column 1"]
    if centers.shape[1] > 2:
        centers = centers - np.average(centers, axis=0, weights=sizes)
        axes = np.linalg.svd(centers * np.sqrt(sizes)[:, None], full_matrices=False)[2]
        centers = centers @ axes[:2].T
        labels = ["first principal axis of the centres", "second principal axis"]
    x, y = np.pad(centers, [(0, 0), (0, 1)]).T[:2]
    areas = sizes / sizes.max() * min(1200, 12_000 / len(sizes))
    ax.scatter(x, y, areas, color="lightsteelblue", edgecolor="steelblue", alpha=0.8)
    if len(sizes) <= _MOST_NAMES:
        for cluster, place in enumerate(zip(x, y, strict=True)):
            ax.annotate(str(cluster), place, ha="center", va="center")
    ax.set(title="Centres, with areas as the clusters' sizes", xlabel=labels[0], ylabel=labels[1])
    ax.margins(0.15)


_FIGURES: dict[str, Callable[[Any, Axes], None]] = {
    "Clustering": _clustering,
    "Pca": _variances,
    "Selection": _selection,
    "Svd": _spectrum,
}
