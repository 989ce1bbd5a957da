"""`kronspace identify`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ._common import error_text, report, say

if TYPE_CHECKING:
    from ..faces import Match

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file made by train.")]
Images = Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Image files or folders.")]
RATE_HELP = "The share of strangers' images that may get a name."


def identify(
    model_path: Model,
    images: Images,
    runners_up: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also show the next N candidates.")
    ] = 0,
    false_accept_rate: Annotated[
        float | None, typer.Option(help=f"{RATE_HELP} By default the model's.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Name the person in each image, or say unknown."""
    from ..faces import Recognizer

    model = Recognizer.load(model_path)
    if false_accept_rate is not None:
        model.set_params(false_accept_rate=false_accept_rate)
    faces, failed = read_faces(images)
    matches = model.identify([face for _, face in faces], runners_up) if faces else []
    answers = [(path, match) for (path, _), match in zip(faces, matches, strict=True)]
    if as_json:
        print(json.dumps([_record(*answer) for answer in answers], indent=2, default=str))
    else:
        for answer in answers:
            say(_line(*answer))
    if failed:
        raise typer.Exit(1)


def read_faces(paths: list[Path]) -> tuple[list[tuple[Path, Any]], bool]:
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
