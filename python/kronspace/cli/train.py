"""`kronspace train`, `enroll` and `forget`: the commands that write a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._utils.text import counted
from ._common import DATA_HELP, DataOptions, load_data, say, with_data_options
from .identify import RATE_HELP, Images, Model, read_faces

if TYPE_CHECKING:
    from ..faces import Recognizer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The person's name.")]


@with_data_options
def train(
    source: Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    false_accept_rate: Annotated[float, typer.Option(help=RATE_HELP)] = 0.05,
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


def enroll(model_path: Model, name: Name, images: Images) -> None:
    """Add a person to a model, or more images of a known one."""
    if not name.strip():
        raise ValueError("the name is empty")
    faces, failed = read_faces(images)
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
