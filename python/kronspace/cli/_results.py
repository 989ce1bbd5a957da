"""Show what `kronspace evaluate` measured: as a table or JSON, and as files."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.table import Table

from .._utils.text import plot_text, printable
from ..datasets import Dataset
from ..evaluation import Curve, OpenSetResult, Result, paired_test
from ..evaluation._choice import Matching
from ..evaluation._export import (
    Row,
    curve_rows,
    new_figure,
    prediction_rows,
    result_rows,
    write_csv,
)
from ..evaluation.results import mean_and_sd
from ._common import note, say, stdout

SIGNIFICANCE = 0.05
UNEQUAL = 1.2  # a class this many times another's size makes the plain accuracy misleading
MARK = "*"
MARK_MEANS = (
    f"{MARK} not significantly below the best (corrected paired t-test, p ≥ {SIGNIFICANCE})"
)
DISPENSABLE = ("Matching", "Test (ms)", "Features", "Fit (ms)")  # left out in turn, to fit a line
LEFT_ALIGNED = ("Method", "Test set", "Accuracy (%)", "Matching")
MAX_PANELS_ACROSS = 3
FILES = ["predictions.csv", "open_set.csv"]
FILES += [f"{name}.png" for name in ("rates", "rank_rates", "confusion", "sweep", "open_set")]


@dataclass
class View:
    """Results in every form that the command gives."""

    columns: dict[str, list[str]]
    plain: list[dict[str, Any]]
    sheets: Mapping[str, Iterable[Row]]  # by file name
    plots: Mapping[str, Mapping[str, Any]]  # by NAME and title, what `plots.plot_NAME` takes
    footnote: str = ""

    def show(self, as_json: bool, out: Path | None) -> None:
        """Print first, so that a failure to write loses no result."""
        text = json.dumps(self.plain, indent=2)
        if as_json:
            print(text)
        else:
            stdout.print(_table(self.columns))
            if self.footnote:
                say(self.footnote)
        if out:
            self._write(out, text)
            note(f"wrote CSV, JSON and plots to {out}")

    def _write(self, out: Path, json_text: str) -> None:
        from .. import plots

        if (out / "results.json").exists():  # an earlier run, which may have written other files
            for name in FILES:
                (out / name).unlink(missing_ok=True)
        (out / "results.json").write_text(json_text + "\n", encoding="utf-8")
        for name, rows in self.sheets.items():
            write_csv(out / f"{name}.csv", rows)
        for name, panels in self.plots.items():
            across = min(len(panels), MAX_PANELS_ACROSS)
            figure, axes = new_figure(math.ceil(len(panels) / across), across)
            for ax in axes.flat[len(panels) :]:
                ax.remove()
            for (title, subject), ax in zip(panels.items(), axes.flat, strict=False):
                getattr(plots, f"plot_{name}")(subject, ax).set_title(plot_text(title), wrap=True)
            figure.savefig(out / f"{name}.png")


def rates(results: list[Result], sources: Mapping[Any, Dataset]) -> View:
    """One row for each method and test set. `sources` holds the probes of each test set."""
    by_test = _by_test(results)
    best = {test: max(group, key=lambda r: r.accuracy) for test, group in by_test.items()}
    tested = len(results) > len(by_test) and len(results[0].per_split) > 1
    p_values = {r: paired_test(r, best[r.test]) if tested else None for r in results}
    marked = {r for r, p in p_values.items() if p is not None and p >= SIGNIFICANCE}
    max_rank = results[0].rank_rates.shape[1]
    unequal = any(
        counts.max() > UNEQUAL * counts.min() for r in best.values() for counts in r.class_counts
    )

    def accuracy(result: Result) -> str:
        return _aligned(mean_and_sd(result.per_split)) + f" {MARK}" * (result in marked)

    cells: dict[str, Callable[[Result], str]] = {
        "Method": lambda r: printable(r.method),
        "Test set": lambda r: printable(r.test) if len(by_test) > 1 else "",
        "Accuracy (%)": accuracy,
        "Balanced": lambda r: _percent(r.balanced_accuracy) if unequal else "",
        "AUC": lambda r: "" if r.auc is None else f"{r.auc:.3f}",
        f"Rank {max_rank}": lambda r: _percent(r.rank_rates[:, -1].mean()) * (max_rank > 1),
        "Features": lambda r: f"{np.median(np.array(r.n_features)):.0f}" if r.matching[0] else "",
        "Fit (ms)": lambda r: f"{1000 * r.fit_seconds.mean():.1f}",
        "Test (ms)": lambda r: f"{1000 * r.predict_seconds.mean():.1f}",
        "Matching": lambda r: _commonest(r.matching),
    }
    rows = []
    for group in by_test.values():
        rows += [{title: cell(result) for title, cell in cells.items()} for result in group]
        if unequal:
            rows.append({"Test set": rows[-1]["Test set"], **_chance_row(group[0])})
    columns = {title: [row.get(title, "") for row in rows] for title in cells}

    panels = {test or "": group for test, group in by_test.items()}
    return View(
        {title: column for title, column in columns.items() if any(column)},
        [result.to_dict() | {"p_value": p_values[result]} for result in results],
        {
            "results": (row for result in results for row in result_rows(result)),
            "predictions": (
                row
                for test, group in by_test.items()
                for row in prediction_rows(group, sources[test])
            ),
        },
        {"rates": panels, "confusion": {result.title: result for result in best.values()}}
        | ({"rank_rates": panels} if max_rank > 1 else {}),
        MARK_MEANS * tested,
    )


def _chance_row(result: Result) -> dict[str, str]:
    """What always naming the commonest class would score."""
    return {
        "Method": "(chance)",
        "Accuracy (%)": _aligned(_percent(result.chance)),
        "Balanced": _percent(np.mean([1 / len(counts) for counts in result.class_counts])),
    }


def curves(traced: list[Curve]) -> View:
    """One row for each dimension and test set, and one column for each method."""
    by_test = _by_test(traced)
    dimensions = [str(dimension) for dimension in traced[0].dimensions]
    columns = {"Dimension": dimensions * len(by_test)}
    if len(by_test) > 1:
        columns = {"Test set": [printable(t) for t in by_test for _ in dimensions], **columns}
    for curve in traced:
        columns.setdefault(printable(curve.method), []).extend(map(_percent, curve.accuracy))
    for curve in by_test[traced[0].test]:
        if curve.matching[0]:
            note(f"{curve.method}: {_commonest(curve.matching)}")
    return View(
        columns,
        [curve.to_dict() for curve in traced],
        {"results": (row for curve in traced for row in curve_rows(curve))},
        {"sweep": {test or "": group for test, group in by_test.items()}},
    )


def open_set(result: OpenSetResult) -> View:
    """The recogniser's two rates, and its curve."""
    splits = enumerate(zip(result.identified, result.false_accept, strict=True), 1)
    curve = zip(result.curve_false_accept, result.curve_identified.mean(axis=0), strict=True)
    return View(
        {
            "Method": ["recognizer"],
            "Known people named (%)": [mean_and_sd(result.identified)],
            "Strangers accepted (%)": [mean_and_sd(result.false_accept)],
        },
        [{"method": "recognizer", **result.to_dict()}],
        {
            "results": [{"split": i, "identified": a, "false_accept": b} for i, (a, b) in splits],
            "open_set": [{"false_accept": a, "identified": b} for a, b in curve],
        },
        {"open_set": {"": result}},
    )


def _by_test(measured: Sequence[Any]) -> dict[str | None, list]:
    tests = dict.fromkeys(each.test for each in measured)
    return {test: [each for each in measured if each.test == test] for test in tests}


def _percent(share: Any) -> str:
    return f"{100 * share:.1f}"


def _aligned(text: str) -> str:
    """A percentage and whatever follows it, indented so that decimal points line up."""
    return " " * (len("100") - text.index(".")) + text


def _commonest(matching: Sequence[Matching | None]) -> str:
    return str(Counter(matching).most_common(1)[0][0] or "")


def _table(columns: Mapping[str, Sequence[str]]) -> Table:
    """As many of the columns as leave each row on one line of the terminal."""
    gap = 2
    widths = {title: max(map(cell_len, [title, *cells])) for title, cells in columns.items()}
    for title in DISPENSABLE:
        if sum(widths.values()) + gap * (len(widths) - 1) > stdout.width:
            widths.pop(title, None)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in widths:
        table.add_column(
            title, justify="left" if title in LEFT_ALIGNED else "right", overflow="fold"
        )
    for row in zip(*(columns[title] for title in widths), strict=True):
        table.add_row(*row)
    return table
