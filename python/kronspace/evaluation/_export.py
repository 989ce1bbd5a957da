"""Write results as CSV and PNG files."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from .._utils.text import csv_cell, shape_text
from ..datasets import Dataset
from .curves import Curve
from .results import Result

Row = Mapping[str, Any]


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    """One line a row, under the keys of all rows."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({key: csv_cell(value) for key, value in row.items()} for row in rows)


def new_figure(rows: int = 1, columns: int = 1) -> tuple[Figure, Any]:
    """A figure outside pyplot's care, and a 2-D array of its axes."""
    size = (6.4, 4.2) if rows == columns == 1 else (4.0 * columns, 3.3 * rows + 0.3)
    figure = Figure(size, dpi=110, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def result_rows(result: Result) -> Iterator[Row]:
    """One row a split."""
    for split, (rates, used) in enumerate(zip(result.rank_rates, result.matching, strict=True)):
        yield {
            "method": result.method,
            **_test_column(result.test),
            "split": split + 1,
            "accuracy": rates[0],
            "balanced_accuracy": result.balanced_per_split[split],
            **{f"rank_{k}": rate for k, rate in enumerate(rates[1:], 2)},
            "fit_seconds": result.fit_seconds[split],
            "predict_seconds": result.predict_seconds[split],
            "n_features": result.n_features[split],
            **(used._asdict() if used else {}),
        }


def curve_rows(curve: Curve, parameter: str = "dimension") -> Iterator[Row]:
    """One row for each split and value."""
    for split, rates in enumerate(curve.per_split, 1):
        for value, rate in zip(curve.dimensions, rates, strict=True):
            cell = shape_text(value) if isinstance(value, tuple) else value
            place = {**_test_column(curve.test), "split": split, parameter: cell}
            yield {"method": curve.method, **place, "accuracy": rate}


def prediction_rows(results: Sequence[Result], source: Dataset) -> Iterator[Row]:
    """One row for each split and probe of one test set, with a column for each method.

    A probe is named by its set, or else by its file in `source`, or else by its index.
    """
    files = source.files if source.sets is None else ()
    for split, (probes, truth, *_) in enumerate(results[0].predictions):
        columns = {
            "probe": [files[i] for i in probes] if files else probes.tolist(),
            "truth": truth.tolist(),
            **{result.method: result.predictions[split].predicted.tolist() for result in results},
        }
        place = {**_test_column(results[0].test), "split": split + 1}
        for cells in zip(*columns.values(), strict=True):
            yield place | dict(zip(columns, cells, strict=True))


def _test_column(test: str | None) -> Row:
    return {} if test is None else {"test": test}
