"""`kronspace evaluate`: compare methods on repeated splits of a data set."""

import math
import pkgutil
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from .._utils.text import counted, shape_text
from ._common import (
    DATA_HELP,
    DataOptions,
    load_data,
    note,
    parse_lengths,
    progress_bar,
    with_data_options,
)

if TYPE_CHECKING:
    from ..datasets import Dataset
    from ..evaluation.methods import Estimator, Ranks
    from ..evaluation.splits import Split

MOST_PIXELS = 128 * 128
METHOD_HELP = (
    "baseline, pca, pca-lda, mpca, mpca-lda, mmc, lbmmc, tsa, margin, recognizer, or "
    "MODULE:NAME for a scikit-learn estimator of your own. Repeat it to compare several. "
    "By default, all but recognizer."
)

_method = partial(typer.Option, rich_help_panel="Methods")
_split = partial(typer.Option, rich_help_panel="Splits")
_output = partial(typer.Option, rich_help_panel="Results")

Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed repeats a run exactly.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Run so many splits at once; -1 for every core.")
]


@with_data_options
def evaluate(
    data: Annotated[str, typer.Argument(metavar="[DATA]", help=DATA_HELP)] = "digits",
    *,
    method: Annotated[list[str] | None, _method(metavar="NAME", help=METHOD_HELP)] = None,
    ranks: Annotated[
        str | None, _method(metavar="R", help="The dimension: 10, 10x8, or a share such as 0.9.")
    ] = None,
    published: Annotated[
        bool, _method("--published", help="Each paper's own settings, preprocessing and metric.")
    ] = False,
    unit_length: Annotated[
        bool | None, _method(help="Fix the scaling, which cross-validation otherwise chooses.")
    ] = None,
    metric: Annotated[
        Literal["cosine", "euclidean"] | None, _method(help="Fix the metric likewise.")
    ] = None,
    train_per_class: Annotated[
        int | None, _split(min=1, metavar="N", help="By default half of each class, at most 20.")
    ] = None,
    splits: Annotated[int, _split(min=1, metavar="N", help="The number of splits.")] = 20,
    first: Annotated[
        bool, _split("--first", help="One split: train on the first samples of each class.")
    ] = False,
    split_files: Annotated[
        Path | None, _split(metavar="DIR", help="Read the splits from Cai's .mat files.")
    ] = None,
    test: Annotated[
        str | None, _split(metavar="DATA", help="Take the probes from this set.")
    ] = None,
    max_rank: Annotated[int, _output(min=1, metavar="K", help="Rank-k rates up to K.")] = 1,
    sweep: Annotated[
        str | None, _output(metavar="LIST", help="The rate at each dimension: 1-20 or 4,8,16.")
    ] = None,
    open_set: Annotated[
        bool, _output("--open-set", help="The recogniser, with half the people as strangers.")
    ] = False,
    as_json: Annotated[bool, _output("--json", help="Print JSON instead of a table.")] = False,
    out: Annotated[Path | None, _output(metavar="DIR", help="Write CSV, JSON and plots.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    data_options: DataOptions,
) -> None:
    """Compare methods on the same splits of a data set. With no arguments, on digits."""
    from .. import evaluation
    from ..faces import Recognizer
    from . import _results

    _refuse_together(split_files=split_files, train_per_class=train_per_class)
    _refuse_together(split_files=split_files, first=first)
    _refuse_together(sweep=sweep, max_rank=max_rank > 1, open_set=open_set)
    _refuse_together(sweep=sweep, ranks=ranks, open_set=open_set)
    _refuse_together(test=test, open_set=open_set)
    _refuse_together(published=published, open_set=open_set)
    if open_set and set(method or ()) - {"recognizer"}:
        raise ValueError("--open-set measures the recognizer; no other method rejects strangers")
    dimensions = _parse_dimensions(sweep) if sweep else None
    passed_over = {"recognizer", "baseline"} if sweep else {"recognizer"}
    usual = ["recognizer"] if open_set else [m for m in evaluation.METHODS if m not in passed_over]
    frame = {"unit_length": unit_length, "metric": metric}
    methods = {m: _estimator(m, _parse_ranks(ranks), published, frame) for m in method or usual}

    loaded = load_data(data, data_options)
    if loaded.files and "size" not in data_options:
        loaded = _shrunk(loaded)
    X, y = loaded.X, loaded.y
    if out:
        out.mkdir(parents=True, exist_ok=True)
    probes = _load_probes(test, loaded, data_options) if test else None
    pairs = _splits(loaded, train_per_class, splits, seed, first, split_files, bool(test))
    n_probes = len(probes[1] if probes else pairs[0][1])
    note(
        f"{counted(len(pairs), 'split')} of {counted(len(pairs[0][0]), 'training sample')} "
        f"and {counted(n_probes, 'probe')}" + ", before half the people become strangers" * open_set
    )
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Splits", total=len(methods) * len(pairs)))
        shared: dict[str, Any] = {
            "splits": pairs,
            "seed": seed,
            "n_jobs": jobs,
            "progress": advance,
        }
        if open_set:
            view = _results.open_set(evaluation.open_set(Recognizer(), X, y, **shared))
        elif dimensions:
            trace = partial(
                evaluation.sweep, X=X, y=y, dimensions=dimensions, test=probes, **shared
            )
            view = _results.curves({name: trace(estimator=each) for name, each in methods.items()})
        else:
            results = evaluation.compare(methods, X, y, test=probes, max_rank=max_rank, **shared)
            view = _results.rates(results)
    view.show(as_json, out)


def _refuse_together(**options: object) -> None:
    flags = [f"--{name.replace('_', '-')}" for name, value in options.items() if value]
    if len(flags) > 1:
        raise ValueError(f"{flags[0]} cannot be combined with {flags[1]}")


def _parse_ranks(text: str | None) -> "Ranks":
    if text is None:
        return None
    if re.fullmatch(r"0?\.\d+", text):
        return float(text)
    lengths = parse_lengths(text, "--ranks")
    return lengths[0] if len(lengths) == 1 else lengths


def _parse_dimensions(text: str) -> list[int]:
    """``1-3,8`` as ``[1, 2, 3, 8]``."""
    dimensions: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*([1-9]\d{0,4})(?:-(\d{1,5}))?\s*", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise ValueError(f"--sweep takes dimensions such as 1-20 or 4,8,16, not {text!r}")
        dimensions.update(span)
    return sorted(dimensions)


def _estimator(name: str, ranks: "Ranks", published: bool, frame: dict[str, Any]) -> "Estimator":
    """A named method, or the user's estimator; a transformer gets the named methods' frame."""
    from ..evaluation.methods import Method, is_transformer

    if ":" not in name:
        return Method(name, ranks=ranks, published=published, **frame)
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot import {name}: {error}") from error
    estimator = found() if callable(found) else found
    return Method(estimator, **frame) if is_transformer(estimator) else estimator


def _shrunk(data: "Dataset") -> "Dataset":
    """Pictures of at most `MOST_PIXELS`: larger ones would take hours to compare."""
    from ..preprocessing import Resize

    shape = data.X.shape[1:]
    scale = math.sqrt(MOST_PIXELS / math.prod(shape))
    if scale >= 1:
        return data
    size = tuple(max(1, int(scale * side)) for side in shape)
    note(f"shrunk to {shape_text(size)} for speed; --size {shape_text(shape)} keeps every pixel")
    return replace(data, X=Resize(size).fit_transform(data.X))


def _load_probes(source: str, training: "Dataset", options: DataOptions) -> tuple[Any, Any]:
    """The test set. Image files are brought to the size of the training images."""
    from ..preprocessing import Resize

    probes, shape = load_data(source, options), training.X.shape[1:]
    if probes.files and len(shape) == 2 and probes.X.shape[1:] != shape:
        return Resize(shape).fit_transform(probes.X), probes.y
    return probes.X, probes.y


def _splits(
    data: "Dataset",
    train_per_class: int | None,
    n_splits: int,
    seed: int,
    first: bool,
    folder: Path | None,
    separate_test: bool,
) -> list["Split"]:
    import numpy as np

    from ..datasets import load_splits
    from ..evaluation import first_split, random_splits

    if folder:
        return load_splits(folder, len(data.y))[:n_splits]
    if first:
        return first_split(data.y, train_per_class)
    if separate_test and train_per_class is None:
        return [(np.arange(len(data.y)), np.arange(0))]
    return random_splits(data.y, train_per_class, n_splits, seed)
