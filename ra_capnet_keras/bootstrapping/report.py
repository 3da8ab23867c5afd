"""The files in which people check a run."""

import codecs
import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from ra_capnet_keras.bootstrapping.gold import Point
from ra_capnet_keras.bootstrapping.results import Bootstrap
from ra_capnet_keras.data.cells import from_cell, to_cell
from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.data.tables import Columns, read_table, tidied

_COLUMNS = Columns({"strike": "strike", "pattern": "pattern"}, required=("strike", "pattern"))


def write_patterns(result: Bootstrap, path: Path) -> None:
    """With a column in which to strike them out. What is struck already stays so."""
    rows: list[Sequence[object]] = [
        *(["x", to_cell(text), "struck", "", ""] for text in result.relation.struck),
        *(["", to_cell(word), "learned label", "", ""] for word in result.learned_labels),
        *(["", to_cell(p.text), "pattern", f"{p.score:.3f}", p.tuples] for p in result.patterns),
    ]
    with open_output(path) as file:
        table = csv.writer(codecs.getwriter("utf-8-sig")(file))
        table.writerows([["strike", "pattern", "kind", "score", "tuples"], *rows])


def read_struck(path: Path) -> list[str]:
    """The patterns that have anything in their `strike` cell."""
    rows = read_table(path, _COLUMNS, lambda row, _: tidied(row, ()))
    return [from_cell(row["pattern"]) for row in rows if row["strike"] and row["pattern"]]


def plot_curves(curves: Mapping[str, Sequence[Point]], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for method, curve in curves.items():
        points = [point.correct for point in curve], [point.precision for point in curve]
        axes.plot(*points, ".-", markersize=3, label=method)
    axes.set(xlabel="Correct tuples", ylabel="Precision", ylim=(0, 1.02), xlim=(0, None))
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend()
    with open_output(path) as file:
        figure.savefig(file, format="png", dpi=120)
