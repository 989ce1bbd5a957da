"""`kronspace evaluate`: compare methods on repeated splits of a data set."""

import pkgutil
import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from .._utils.progress import show_progress
from ._common import DATA_HELP, DataOptions, note, parse_lengths, with_data_options
from .identify import Cropped

if TYPE_CHECKING:
    from ..evaluation._recipes import Ranks
    from ..evaluation.methods import Estimator

METHOD_HELP = (
    "baseline, pca, pca-lda, mpca, mpca-lda, lpp, mmc, lbmmc, tsa, margin, classifier, recognizer, "
    "or MODULE:NAME for a scikit-learn estimator of your own. Repeat it to compare several. "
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
    landmarks: Annotated[
        int | None,
        _method(min=2, metavar="N", help="Build the graph from so many samples, in linear time."),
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
        list[str] | None,
        _split(metavar="DATA", help="Take the probes from this set. Repeat it for several."),
    ] = None,
    test_samples: Annotated[
        str | None,
        _split(metavar="NAME", help="The variable of test samples, in --test or else in DATA."),
    ] = None,
    test_labels: Annotated[
        str | None, _split(metavar="NAME", help="The variable, column or file of their labels.")
    ] = None,
    max_rank: Annotated[int, _output(min=1, metavar="K", help="Rank-k rates up to K.")] = 1,
    sweep: Annotated[
        str | None, _output(metavar="LIST", help="The accuracy at each dimension: 1-20 or 4,8,16.")
    ] = None,
    open_set: Annotated[
        bool, _output("--open-set", help="The recogniser, with half the people as strangers.")
    ] = False,
    as_json: Annotated[bool, _output("--json", help="Print JSON instead of a table.")] = False,
    out: Annotated[Path | None, _output(metavar="DIR", help="Write CSV, JSON and plots.")] = None,
    cropped: Cropped = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    data_options: DataOptions,
) -> None:
    """Compare methods on the same splits of a data set. With no arguments, on digits."""
    from ..datasets import load_splits
    from ..evaluation._experiment import plan
    from ..evaluation.curves import trace
    from ..evaluation.open_set import measure_open_set
    from ..evaluation.rates import measure
    from ..faces import Recognizer
    from . import _evaluation_data, _results

    _refuse_together(split_files=split_files, train_per_class=train_per_class)
    _refuse_together(split_files=split_files, first=first)
    _refuse_together(sweep=sweep, max_rank=max_rank > 1, open_set=open_set)
    _refuse_together(sweep=sweep, ranks=ranks, open_set=open_set)
    _refuse_together(test=test or test_samples, open_set=open_set)
    _refuse_together(sets=data_options.get("sets"), open_set=open_set)
    _refuse_together(published=published, open_set=open_set)
    if open_set and set(method or ()) - {"recognizer"}:
        raise ValueError("--open-set measures the recognizer; no other method rejects strangers")
    dimensions = _parse_dimensions(sweep) if sweep else None
    names = ["recognizer"] if open_set else method or _usual_methods(published, bool(sweep))
    options = {"unit_length": unit_length, "metric": metric, "n_landmarks": landmarks}
    methods = {name: _estimator(name, _parse_ranks(ranks), published, options) for name in names}

    with show_progress():
        source, others = _evaluation_data.load(
            data, test, test_samples, test_labels, data_options, cropped
        )
        if out:
            out.mkdir(parents=True, exist_ok=True)
        training, tests = source.data, {name: other.data for name, other in others.items()}
        X, y, groups, sets = training.X, training.y, training.groups, training.sets
        pairs = load_splits(split_files, len(y))[:splits] if split_files else splits
        planned = plan(X, y, groups, sets, train_per_class, pairs, seed, tests, first=first)
        note(planned.summary() + ", before half the people become strangers" * open_set)

        experiments, detect = dict.fromkeys(methods, planned), source.photographs is not None
        if "recognizer" in methods:
            methods["recognizer"] = Recognizer(detect=detect)
        if "recognizer" in methods and detect:
            sources = [source, *others.values()]
            experiments["recognizer"] = _evaluation_data.on_photographs(planned, sources)
        runs = [(name, methods[name], experiments[name]) for name in methods]
        if open_set:
            view = _results.open_set(measure_open_set(*runs[0][1:], jobs))
        elif dimensions:
            view = _results.curves([c for run in runs for c in trace(*run, dimensions, None, jobs)])
        else:
            results = [result for run in runs for result in measure(*run, max_rank, jobs)]
            view = _results.rates(results, tests or {None: training})
    view.show(as_json, out)


def _usual_methods(published: bool, sweep: bool) -> list[str]:
    """Every method but the recogniser, which is for faces, as far as the options suit it."""
    from ..evaluation.methods import CLASSIFIERS, METHODS

    unsuited = {"recognizer", *(CLASSIFIERS if published or sweep else ())}
    return [name for name in METHODS if name not in unsuited and not (sweep and name == "baseline")]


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


def _estimator(name: str, ranks: "Ranks", published: bool, options: dict[str, Any]) -> "Estimator":
    """A named method, or the user's estimator; a transformer gets the named methods' pipeline."""
    from ..evaluation.methods import Method, is_transformer

    if ":" not in name:
        return Method(name, ranks=ranks, published=published, **options)
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot import {name}: {error}") from error
    estimator = found() if callable(found) else found
    return Method(estimator, **options) if is_transformer(estimator) else estimator
