"""`kronspace train`, `identify`, `enroll` and `forget`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._utils.text import counted
from ._common import DATA_HELP, DataOptions, error_text, load_data, report, say, with_data_options

if TYPE_CHECKING:
    from ..faces import Match, Recognizer

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file made by train.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The person's name.")]
Images = Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Image files or folders.")]
_RATE_HELP = "The share of strangers' images that may get a name."


@with_data_options
def train(
    source: Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    false_accept_rate: Annotated[float, typer.Option(help=_RATE_HELP)] = 0.05,
    *,
    data_options: DataOptions,
) -> None:
    """Train a recogniser on labelled pictures of cropped faces."""
    from .._utils.progress import show_progress
    from ..faces import Recognizer
    from ..model_files import is_model_file

    if output.is_file() and output.stat().st_size and not is_model_file(output):
        raise ValueError(f"{output} exists and is not a model file: give another name")
    data = load_data(source, data_options)
    if data.X.ndim == 2:
        raise ValueError(f"{source} holds flat samples: give their height and width with --shape")
    with show_progress():
        model = Recognizer(false_accept_rate).fit(data.X, data.y)
    model.save(output)
    say(f"{output}: {_summary(model)}")


def identify(
    model_path: Model,
    images: Images,
    runners_up: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also show the next N candidates.")
    ] = 0,
    false_accept_rate: Annotated[
        float | None, typer.Option(help=f"{_RATE_HELP} By default the model's.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Name the person in each image, or say unknown."""
    from ..faces import Recognizer

    model = Recognizer.load(model_path)
    if false_accept_rate is not None:
        model.set_params(false_accept_rate=false_accept_rate)
    faces, failed = _read(images)
    matches = model.identify([face for _, face in faces], runners_up) if faces else []
    answers = [(path, match) for (path, _), match in zip(faces, matches, strict=True)]
    if as_json:
        print(json.dumps([_record(*answer) for answer in answers], indent=2, default=str))
    else:
        for answer in answers:
            say(_line(*answer))
    if failed:
        raise typer.Exit(1)


def enroll(model_path: Model, name: Name, images: Images) -> None:
    """Add a person to a model, or more images of a known one."""
    if not name.strip():
        raise ValueError("the name is empty")
    faces, failed = _read(images)
    if failed:
        raise typer.Exit(1)
    with _editing(model_path) as model:
        model.enroll([face for _, face in faces], _label(model, name))
    say(f"enrolled {name}; {model_path}: {_summary(model)}")


def forget(model_path: Model, name: Name) -> None:
    """Remove a person's name and template from a model."""
    with _editing(model_path) as model:
        model.forget(_label(model, name))
    say(f"forgot {name}; {model_path}: {_summary(model)}")


@contextmanager
def _editing(path: Path) -> Iterator["Recognizer"]:
    from ..faces import Recognizer
    from ..model_files import editing

    with editing(path) as model:
        yield Recognizer._checked(model, path)


def _read(paths: list[Path]) -> tuple[list[tuple[Path, Any]], bool]:
    """Each readable image, made small, with its path; and whether an error was reported."""
    from ..datasets import image_files
    from ..faces._reading import as_faces

    faces, errors = [], []
    for given in paths:
        if not (files := image_files(given)):
            errors.append(f"{given} holds no images")
        for path in files:
            try:
                faces.append((path, as_faces(path)[0]))
            except (OSError, ValueError) as error:
                errors.append(error_text(error))
    for message in errors:
        report("error", message)
    return faces, bool(errors)


def _label(model: "Recognizer", name: str) -> Any:
    """The label that a typed name means. A model trained on an array file has numbers."""
    from unicodedata import normalize

    for label in model.classes_.tolist():
        text = str(int(label) if isinstance(label, float) else label)
        if normalize("NFC", text) == normalize("NFC", name):
            return label
    is_number = name.removeprefix("-").isdecimal() and str(int(name)) == name
    return int(name) if is_number and model.classes_.dtype.kind in "iuf" else name


def _summary(model: "Recognizer") -> str:
    people = counted(len(model.classes_), "person", "people")
    return f"{people}, {counted(model.counts_.sum(), 'image')}, threshold {model.threshold_:.3f}"


def _record(path: Path, match: "Match") -> dict[str, Any]:
    record = {"path": str(path), **vars(match)}
    record["runners_up"] = [{"name": name, "similarity": value} for name, value in match.runners_up]
    return record


def _line(path: Path, match: "Match") -> str:
    name = f"unknown (nearest {match.nearest})" if match.label is None else match.label
    line = f"{path}: {name}, score {match.score:.3f}"
    if not match.runners_up:
        return line
    candidates = [(match.nearest, match.similarity), *match.runners_up]
    return f"{line}; similarities: " + ", ".join(f"{who} {value:.3f}" for who, value in candidates)
