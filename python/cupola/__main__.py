"""The jobs that the native command hands to Python."""

import argparse
import sys

from matplotlib.figure import Figure

import cupola


def main() -> None:
    parser = argparse.ArgumentParser("python -m cupola", description=__doc__)
    parser.add_argument("--version", action="version", version=f"cupola {cupola.__version__}")
    plot = parser.add_subparsers(required=True).add_parser("plot", help="draw a result")
    plot.add_argument("result", help="an .npz file that the command wrote with --output")
    plot.add_argument("figure", help="the file to write, such as figure.png")
    arguments = parser.parse_args()
    try:
        figure = Figure(layout="constrained")
        cupola.load(arguments.result).plot(figure.subplots())
        figure.savefig(arguments.figure, dpi=150)
    except (ValueError, OSError) as error:
        sys.exit(f"cupola: {error}")


if __name__ == "__main__":
    main()
