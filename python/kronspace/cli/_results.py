"""Show what `kronspace evaluate` measured: as a table or JSON, and as files."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.table import Table

from .._utils.text import printable
from ..evaluation import Curve, OpenSetResult, Result
from ..evaluation._choice import Matching
from ..evaluation._export import Row, curve_rows, new_figure, result_rows, write_csv
from ..evaluation.rates import mean_and_sd
from ._common import note, stdout


@dataclass
class View:
    """Results in every form that the command gives."""

    table: Table
    plain: list[dict[str, Any]]
    sheets: Mapping[str, Iterable[Row]]  # by file name
    plots: Mapping[str, Any]  # what `plots.plot_NAME` takes, by NAME

    def show(self, as_json: bool, out: Path | None) -> None:
        """Print first, so that a failure to write loses no result."""
        text = json.dumps(self.plain, indent=2)
        if as_json:
            print(text)
        else:
            stdout.print(self.table)
        if out:
            from .. import plots

            (out / "results.json").write_text(text + "\n", encoding="utf-8")
            for name, rows in self.sheets.items():
                write_csv(out / f"{name}.csv", rows)
            for name, subject in self.plots.items():
                figure, axes = new_figure()
                getattr(plots, f"plot_{name}")(subject, axes[0, 0])
                figure.savefig(out / f"{name}.png")
            note(f"wrote CSV, JSON and plots to {out}")


def rates(results: list[Result]) -> View:
    """One row a method."""
    max_rank = results[0].rank_rates.shape[1]
    columns: dict[str, Callable[[Result], str]] = {
        "Method": lambda r: printable(r.method),
        "Rate (%)": lambda r: mean_and_sd(r.per_split),
        f"Rank {max_rank}": lambda r: f"{100 * r.rank_rates[:, -1].mean():.1f}",
        "Features": lambda r: f"{np.median(np.array(r.n_features)):.0f}" if r.matching[0] else "",
        "Fit (ms)": lambda r: f"{1000 * r.fit_seconds.mean():.1f}",
        "Test (ms)": lambda r: f"{1000 * r.predict_seconds.mean():.1f}",
        "Matching": lambda r: _tally(r.matching),
    }
    columns.pop("Rank 1", None)
    return View(
        _table(list(columns), [[cell(r) for cell in columns.values()] for r in results]),
        [result.to_dict() for result in results],
        {"results": [row for result in results for row in result_rows(result)]},
        {"rates": results} | ({"rank_rates": results} if max_rank > 1 else {}),
    )


def curves(by_name: Mapping[str, Curve]) -> View:
    """One row a dimension."""
    named = [replace(curve, method=name) for name, curve in by_name.items()]
    for curve in named:
        if curve.matching[0]:
            note(f"{curve.method}: " + _tally(curve.matching, "; "))
    rows = [
        [str(dimension), *(f"{100 * curve.accuracy[i]:.1f}" for curve in named)]
        for i, dimension in enumerate(named[0].dimensions)
    ]
    return View(
        _table(["Dimension", *(printable(name) for name in by_name)], rows),
        [curve.to_dict() for curve in named],
        {"results": [row for curve in named for row in curve_rows(curve)]},
        {"sweep": named},
    )


def open_set(result: OpenSetResult) -> View:
    """The recogniser's two rates, and its curve."""
    header = ["Method", "Known people named (%)", "Strangers accepted (%)"]
    row = ["recognizer", mean_and_sd(result.identified), mean_and_sd(result.false_accept)]
    splits = enumerate(zip(result.identified, result.false_accept, strict=True), 1)
    curve = zip(result.curve_false_accept, result.curve_identified.mean(axis=0), strict=True)
    return View(
        _table(header, [row]),
        [{"method": "recognizer", **result.to_dict()}],
        {
            "results": [{"split": i, "identified": a, "false_accept": b} for i, (a, b) in splits],
            "open_set": [{"false_accept": a, "identified": b} for a, b in curve],
        },
        {"open_set": result},
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in header:
        is_text = title in ("Method", "Matching")
        table.add_column(title, justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _tally(matching: Sequence[Matching | None], separator: str = "\n") -> str:
    """What the splits used, with counts where they differ."""
    counts = Counter(filter(None, matching)).most_common()
    return separator.join(f"{used} ×{n}" if len(counts) > 1 else str(used) for used, n in counts)
